"""The Lambda handlers."""

import gc

gc.disable()  # imports make many objects and next to no garbage; `lambda_runtime.start` enables it again

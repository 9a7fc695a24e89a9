"""Others' test data, which is not part of this project. Its tests are skipped without it.

FACTBUS_TEST_DATA names a folder that holds `eventbridge-patterns/`, the cases that LocalStack recorded
from AWS, and `github/`, the example bodies of octokit/webhooks.
"""

import os
from pathlib import Path

OUTSIDE_DATA = Path(os.environ.get("FACTBUS_TEST_DATA", os.devnull))

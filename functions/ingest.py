"""Intake queues -> facts."""

import os
from typing import Any

from factbus.aws.lambda_runtime import Context, answer_batch, start
from factbus.ingest.intake import Intake

stack = start()
intake = Intake(stack, int(os.environ["FACTBUS_INTAKE_BATCH"]))


def handler(event: dict[str, Any], context: Context) -> dict[str, Any]:
    return answer_batch(stack, event, context, intake.handle)

"""CloudFormation -> the live config."""

from typing import Any

from factbus.aws.custom_resource import answer_deploy
from factbus.aws.lambda_runtime import Context, start
from factbus.operations.deployment import install

stack = start()


def handler(event: dict[str, Any], context: Context) -> None:
    answer_deploy(stack, event, install)

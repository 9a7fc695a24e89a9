"""Answers CloudFormation for the custom resource that installs a deploy's config."""

import json
import logging
from collections.abc import Callable, Mapping
from typing import Any

import urllib3

from factbus.aws.stack import Stack
from factbus.domain.config import Config

_log = logging.getLogger(__name__)


def answer_deploy(stack: Stack, event: Mapping[str, Any], install: Callable[[Stack, Config], None]) -> None:
    """Always answers: without an answer, the deploy hangs until its timeout."""
    status, reason = "SUCCESS", ""
    try:
        if event["RequestType"] != "Delete":
            asset = event["ResourceProperties"]
            found = stack.clients["s3"].get_object(Bucket=asset["ConfigBucket"], Key=asset["ConfigKey"])
            install(stack, Config.model_validate_json(found["Body"].read()))
    except Exception as error:
        _log.exception("the config was not installed")
        status, reason = "FAILED", f"the config was not installed: {error}"[:1000]
    body = {
        "Status": status,
        "Reason": reason,
        "PhysicalResourceId": f"{stack.names.bus}-config",
        **{name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")},
    }
    retries = urllib3.Retry(5, backoff_factor=0.5, status_forcelist=(500, 503))
    headers = {"Content-Type": ""}  # the URL is signed for none
    urllib3.request(
        "PUT", event["ResponseURL"], body=json.dumps(body), headers=headers, retries=retries, timeout=10
    )
    _log.info("answered the deploy", extra={"status": status})

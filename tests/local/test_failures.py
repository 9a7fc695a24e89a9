"""What a new user's environment lacks gets one line that says what to do."""

import os
import subprocess
import sys

import pytest

from factbus.aws.manifest import StackNotFoundError
from factbus.aws.stack import Stack
from tests.conftest import SAFE_ENV


@pytest.mark.parametrize(
    ("unset", "more", "advice"),
    [
        ("AWS_DEFAULT_REGION", {}, "no AWS region: set AWS_DEFAULT_REGION"),
        ("AWS_SECRET_ACCESS_KEY", {}, "no AWS credentials: set AWS_PROFILE"),
        ("", {"AWS_PROFILE": "nope"}, "(nope) could not be found: set AWS_PROFILE"),
    ],
)
def test_a_missing_setting_gets_one_line(unset, more, advice):
    env = {name: value for name, value in (os.environ | SAFE_ENV | more).items() if name != unset}
    command = [sys.executable, "-m", "factbus", "dlq", "list"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert advice in line


def test_a_missing_stack_is_named_with_its_region(moto_endpoints):
    from moto import mock_aws

    with mock_aws(), pytest.raises(StackNotFoundError, match=r"^no stack factbus-prod in us-east-1: deploy"):
        Stack.connect("prod")

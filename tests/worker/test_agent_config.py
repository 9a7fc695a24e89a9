"""What `factbus check` says of an agent."""

import pytest

from factbus.config import check_folder
from tests.support.deployed import write_config

LAMBDA = {"runs_on": "lambda", "handler": "a:b"}


@pytest.mark.parametrize(
    ("name", "fields", "told"),
    [
        ("scout", {"handler": "agents/scout.py:handle"}, "must be module:function"),
        ("scout", {"handler": "scout.py:handle"}, "must be module:function"),
        ("scout", {"handler": "scout.handle"}, "must be module:function"),
        ("scout", {"handler": "email:handle"}, "the module name email is taken"),
        ("scout", {"runs_on": "lambda"}, "a Lambda needs a handler"),
        ("scout", {**LAMBDA, "timeout_seconds": "15m"}, "at most 870 s"),
        ("scout", {**LAMBDA, "function": {"environment": {"AWS_REGION": "x"}}}, "is reserved"),
        ("scout", {"function": {"memory_mb": 256}}, "add `runs_on: lambda`"),
        ("factbus", {}, "the stack's own"),
    ],
)
def test_an_agent_that_could_not_run_is_an_error(tmp_path, name, fields, told):
    consumers = {name: {"type": "agent", "registry": "crew", **fields}}
    [error] = check_folder(write_config(tmp_path, "", consumers=consumers, routes=[])).errors
    assert told in str(error)

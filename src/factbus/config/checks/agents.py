"""Each agent can run where it is meant to, and under a name of its own."""

import sys
from collections.abc import Iterator

from factbus.config.problems import Problem
from factbus.domain.config import Config
from factbus.domain.config.agent import LONGEST_LAMBDA_WORK_SECONDS, AgentConsumer, LambdaSettings
from factbus.domain.event import SYSTEM_SOURCE

_RESERVED_VARIABLES = ("AWS_", "LAMBDA_", "FACTBUS_")
_RESERVED_MODULES = {*sys.stdlib_module_names, "factbus", "functions"}


def check(config: Config) -> Iterator[Problem]:
    for name, agent in config.consumers.items():
        if not isinstance(agent, AgentConsumer):
            continue
        path = ("consumers", name)
        if name == SYSTEM_SOURCE:
            yield Problem(path, "an agent publishes under its name, and this is the stack's own", "rename it")
        if (module := (agent.handler or "").partition(":")[0].partition(".")[0]) in _RESERVED_MODULES:
            yield Problem((*path, "handler"), f"the module name {module} is taken", "rename your module")
        if agent.runs_as_lambda:
            yield from _as_lambda(path, agent)
        elif agent.function != LambdaSettings():
            yield Problem((*path, "function"), "applies only to a Lambda", "add `runs_on: lambda`")


def _as_lambda(path: tuple[str, str], agent: AgentConsumer) -> Iterator[Problem]:
    if agent.handler is None:
        yield Problem((*path, "runs_on"), "a Lambda needs a handler", "add `handler: module:function`")
    if agent.timeout_seconds > LONGEST_LAMBDA_WORK_SECONDS:
        message = f"a Lambda can work for at most {LONGEST_LAMBDA_WORK_SECONDS} s"
        yield Problem((*path, "timeout_seconds"), message, "lower it, or use `runs_on: worker`")
    for variable in agent.function.environment:
        if variable.startswith(_RESERVED_VARIABLES):
            yield Problem((*path, "function", "environment", variable), "is reserved", "use another name")

"""The bus has the rules that were deployed."""

from collections.abc import Iterator

from factbus.aws.inspection import deployed_rules
from factbus.domain.rules import CATCH_ALL, compile_rules
from factbus.operations.doctor import Diagnosis, Exam


def check(exam: Exam) -> Iterator[Diagnosis]:
    stack = exam.stack
    found = deployed_rules(stack.clients, stack.names.bus)
    catch_all = found.get(CATCH_ALL)
    whole = bool(catch_all and catch_all.enabled and stack.names.intake("catch-all") in catch_all.queues)
    if not whole:
        mend = "enable it, or revert the drift with CloudFormation"
        yield Diagnosis("error", f"{CATCH_ALL} is off, gone or aimed elsewhere, so events can vanish: {mend}")
    expected = compile_rules(stack.live_config.read(stack.live_config.pointer().deployed))
    drifted = [
        rule.name
        for rule in expected
        if found.get(rule.name) != (rule.pattern, True, (stack.names.intake(rule.priority),))
    ]
    if drifted:
        yield Diagnosis("warning", f"changed outside CDK, so their events may be late: {', '.join(drifted)}")
    elif whole:
        yield Diagnosis("ok", f"{len(expected)} rules and the catch-all are as they were deployed")

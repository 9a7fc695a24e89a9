"""The account runs enough functions at once for hung consumers not to starve ingest."""

from collections.abc import Iterator

from factbus.aws.inspection import account_concurrency
from factbus.operations.doctor import Diagnosis, Exam

_FOR_THE_STACK = 10


def check(exam: Exam) -> Iterator[Diagnosis]:
    queues = (each for both in exam.live.layout.queues.values() for each in both if not each.pulled)
    needed = sum(queue.concurrency for queue in queues) + _FOR_THE_STACK
    allowed = account_concurrency(exam.stack.clients)
    if allowed >= needed:
        yield Diagnosis("ok", f"the account runs {allowed} functions at once")
    else:
        yield Diagnosis(
            "warning",
            f"the account runs only {allowed} functions at once, so hung consumers could starve ingest: "
            f"ask Service Quotas for at least {needed} concurrent executions",
        )

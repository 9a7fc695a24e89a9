"""A canary crosses the real path: bus, rule, intake, ingest, table, queue and relay."""

import time
from collections.abc import Iterator

from factbus.operations.doctor import Diagnosis, Exam
from factbus.recovery.heartbeat import send_heartbeat

_POLL_SECONDS = 0.2


def check(exam: Exam) -> Iterator[Diagnosis]:
    started, key = time.monotonic(), send_heartbeat(exam.stack)
    while (delivery := exam.stack.deliveries.get(key)) is None or delivery.is_open:
        if time.monotonic() - started > exam.patience:
            where = (
                "was recorded, but not relayed: see the relay function's log"
                if delivery
                else "was not recorded: see the rules, the intake queues and the ingest function's log"
            )
            yield Diagnosis("error", f"within {exam.patience:g} s, the canary {where}")
            return
        time.sleep(_POLL_SECONDS)
    yield Diagnosis("ok", f"a canary crossed from the bus to the relay in {time.monotonic() - started:.1f} s")

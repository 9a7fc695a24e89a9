"""Each dead-letter queue exists, and is empty."""

from collections.abc import Iterator

from factbus.operations.doctor import Diagnosis, Exam


def check(exam: Exam) -> Iterator[Diagnosis]:
    names = exam.stack.names
    listed = "see `factbus dlq list`"
    advice = {names.dlq(registry): listed for registry in (None, *exam.live.layout.registries)} | {
        names.transport_dlq: "they should have become dead letters; see the chores function's log",
        names.doorbell_dlq: "nothing is lost, but a queue's reader keeps failing; see the functions' logs",
    }
    for queue, what_to_do in advice.items():
        depth = exam.stack.queues.depth(queue)
        if depth is None:
            yield Diagnosis("error", f"{queue} does not exist: revert the drift with CloudFormation")
        elif sum(depth):
            yield Diagnosis("warning", f"{queue} holds {sum(depth)}: {what_to_do}")
        else:
            yield Diagnosis("ok", f"{queue} is empty")

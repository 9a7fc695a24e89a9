"""The sweep's own jobs. Its cost follows the overdue work: it reads the due index, and never scans."""

from itertools import islice

from factbus.aws.concurrently import concurrently
from factbus.aws.stack import Stack
from factbus.aws.table import chunks
from factbus.delivery.ringing import ask_for
from factbus.domain.doorbell import Chore
from factbus.domain.own_events import HEARTBEAT_CONSUMER
from factbus.recovery.overdue import GRACE_SECONDS, ConsumerSweep
from factbus.recovery.wrap_up import wrap_up

_RETIRED_SECONDS = 3600  # by then, no ingest can still be routing by the config that had it
_WRAP_UPS_PER_PASS = 2000


def sweep_deliveries(stack: Stack, deadline: float) -> None:
    """One consumer's trouble does not keep the others waiting. Raises the first failure at the end."""
    live = stack.live_config.get(fresh=True)
    names = list(dict.fromkeys([*live.config.consumers, *stack.marks.all("retired"), HEARTBEAT_CONSUMER]))
    for failure in concurrently(lambda name: sweep_consumer(stack, name, deadline), names):
        if failure:
            raise failure


def sweep_consumer(stack: Stack, name: str, deadline: float, *, asked: bool = False) -> None:
    live = stack.live_config.get()
    if name not in live.config.consumers and name != HEARTBEAT_CONSUMER:
        live = stack.live_config.get(fresh=True)
    sweep = ConsumerSweep(stack, live, name, deadline)
    if name in live.config.consumers or name == HEARTBEAT_CONSUMER:
        sweep.run(asked=asked)
    elif sweep.bury_all() and stack.marks.all("retired").get(name, 0) < stack.now() - _RETIRED_SECONDS:
        stack.marks.clear("retired", name)


def sweep_wrap_ups(stack: Stack, deadline: float) -> None:
    due = list(islice(stack.deliveries.to_wrap_up(stack.now() - GRACE_SECONDS), _WRAP_UPS_PER_PASS))
    failure = None
    for chunk in chunks(due, 25):
        try:
            if stack.now() < deadline:
                wrap_up(stack, [each.key for each in chunk])
        except Exception as error:
            failure = error
    if failure:
        raise failure


def sweep_dead_letters(stack: Stack, deadline: float) -> None:
    """Reading a long queue takes more time than the sweep has, so it is left to a chore."""
    if next(stack.dead_letters.out_of_step(stack.now()), None):
        ask_for(stack, [Chore(task="tidy_dlq")])

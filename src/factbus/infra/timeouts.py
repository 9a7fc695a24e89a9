"""How long each function may run, and so how long its queues hide a message."""

from factbus.domain import limits

INGEST_SECONDS = 30
CHORES_SECONDS = 120
SWEEP_SECONDS = 55  # over before the next one starts
SETUP_SECONDS = 60


def handling_seconds(call_seconds: float) -> int:
    """One call to a consumer, with time to lease it before and to settle it after."""
    return int(call_seconds) + 30


RELAY_SECONDS = handling_seconds(limits.CALL_SECONDS)


def visibility_seconds(function_seconds: int) -> int:
    """Lambda holds a batch while it is throttled, and asks for six times the timeout."""
    return 6 * function_seconds

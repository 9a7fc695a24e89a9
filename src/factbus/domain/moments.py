"""The ends of a time range, as people type them."""

from datetime import UTC, datetime

from factbus.domain.config.fields import seconds_of
from factbus.errors import FactbusError


def span_of(since: str | None, until: str | None, now: float) -> tuple[float | None, float | None]:
    if "" in (since, until):  # an unset shell variable must not widen a discard or a backfill
        raise FactbusError("--since or --until is empty: give it a value, or leave it out")
    start, end = moment_of(since, now), moment_of(until, now)
    if start is not None and end is not None and start > end:
        raise FactbusError(f"--since {since} is later than --until {until}: swap them")
    return start, end


def moment_of(text: str | None, now: float) -> float | None:
    """A duration means that long ago. A time without an offset is UTC, as are all that factbus prints."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        pass
    else:
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    try:
        seconds = seconds_of(text) if text.strip()[-1:].isalpha() else None
    except ValueError:
        seconds = None
    if not isinstance(seconds, float):
        raise FactbusError(f"{text!r} is no time: write 90m, 24h, 7d, 2027-01-02 or 2027-01-02T12:00Z")
    return max(0, now - seconds)

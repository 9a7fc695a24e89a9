"""Fills in what a producer leaves out of an envelope. Hooks import it, so it needs no library."""

from __future__ import annotations

import os
import time

from factbus.producing.cause import inherited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def uuid4_of(seed: bytes) -> str:
    """The first 16 bytes as a UUID v4. The `uuid` module would cost a hook several milliseconds."""
    digits = seed[:16].hex()
    variant = "89ab"[seed[8] >> 4 & 3]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def named(name: str) -> dict[str, object]:
    """`category.type` as envelope fields."""
    category, dot, kind = name.partition(".")
    if not dot:
        from factbus.domain.event import InvalidEventError

        raise InvalidEventError(f"{name[:64]!r} is not an event type: write category.type, like session.end")
    return {"category": category, "type": kind}


def completed(fields: Mapping[str, object], source: str) -> dict[str, object]:
    """`fields` with a source, an id, a time, a correlation and the inherited cause, where it has none."""
    correlation_id, causation_id = inherited()
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    seed = os.urandom(32)
    defaults = {
        "id": uuid4_of(seed),
        "source": source,
        "timestamp": time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds)),
        "correlation_id": correlation_id or uuid4_of(seed[16:]),
        "causation_id": causation_id,
    }
    return given(defaults) | given(fields)


def given(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}

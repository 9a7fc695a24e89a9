"""Fits text from outside into an id or an incident's name."""

import hashlib

_LONGEST = 256


def fitted(text: str) -> str:
    """Text that is too long keeps its start and ends in its hash, so two that differ still do."""
    if len(text) <= _LONGEST:
        return text
    return f"{text[: _LONGEST - 33]}~{hashlib.sha256(text.encode()).hexdigest()[:32]}"

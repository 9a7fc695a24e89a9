"""What to say about a name that is not known."""

import difflib
from collections.abc import Iterable

_LISTED = 12


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The nearest known name, or else all of them if they are few. May be empty."""
    by_lower = {each.lower(): each for each in known}
    if near := difflib.get_close_matches(name[:200].lower(), by_lower, n=1):
        return f"did you mean {by_lower[near[0]]}?"
    return f"use one of: {', '.join(by_lower.values())}" if 0 < len(by_lower) <= _LISTED else ""

"""Correlation ids for events whose producer gives none."""

import hashlib
from uuid import UUID


def derived_correlation(text: str) -> str:
    """Shaped as a UUID v4, and the same whenever the same thing is sent again."""
    return str(UUID(bytes=hashlib.sha256(text.encode()).digest()[:16], version=4))

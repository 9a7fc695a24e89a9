"""Finds the top-level folders that the wheel carries as data."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """`functions`, `config` or `events`: the checkout's own, or else the wheel's copy."""
    package = Path(__file__).resolve().parent
    if package.parent.name == "src":
        return package.parent.parent / folder
    return package / "_shipped" / folder

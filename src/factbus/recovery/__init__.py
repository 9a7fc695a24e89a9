"""Finishes what a crash, an outage or a lost message left undone."""

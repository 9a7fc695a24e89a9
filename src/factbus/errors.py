"""The root of every error that factbus explains to its user."""


class FactbusError(Exception):
    """Its message says what was wrong, where, and what to do."""

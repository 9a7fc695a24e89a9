"""How a handler gives up on a delivery."""

from factbus.errors import FactbusError


class RefusedError(FactbusError):
    """A handler raises it when no retry could help. Its message is the dead letter's reason."""

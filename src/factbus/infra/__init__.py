"""factbus as CDK constructs. Needs the `infra` extra."""

from factbus.infra.stack import Factbus, FactbusStack
from factbus.infra.target import Target

__all__ = ["Factbus", "FactbusStack", "Target"]

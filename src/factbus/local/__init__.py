"""A whole stack on this machine: an AWS emulator, and a real `cdk deploy` to it."""

from factbus.local.deployment import Deployment
from factbus.local.stack import LocalStack, endpoint_stack, local_stack

__all__ = ["Deployment", "LocalStack", "endpoint_stack", "local_stack"]

"""How a command on this machine gets into n8n's API."""

import os
from collections.abc import Callable

from factbus.aws.stack import Stack
from factbus.config.checks.consumers import url_fault
from factbus.delivery.http import Http
from factbus.errors import FactbusError
from factbus.n8n.api import N8nApi

KEY_VARIABLE = "N8N_API_KEY"


def operator_key(secret: str | None = None, stack: Callable[[], Stack] = Stack.connect) -> str:
    """The variable comes first, so that no stack is needed yet."""
    if given := os.environ.get(KEY_VARIABLE, "").strip():
        return given
    if secret is None:
        raise FactbusError(
            f"n8n's API needs a key: make one under Settings > n8n API, and export it as {KEY_VARIABLE}"
        )
    return stack().secrets.get(secret)


def operator_api(base_url: str, key: str) -> N8nApi:
    if fault := url_fault(base_url):
        raise FactbusError(f"n8n's address {fault[0]}: {fault[1]}")
    return N8nApi(base_url.rstrip("/"), lambda: key, Http())

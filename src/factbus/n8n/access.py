"""How a command on this machine gets into n8n's API."""

import os
from collections.abc import Callable
from functools import cache

from factbus.aws.stack import Stack
from factbus.config.checks.consumers import url_fault
from factbus.delivery.http import Http
from factbus.errors import FactbusError
from factbus.n8n.api import N8nApi

KEY_VARIABLE = "N8N_API_KEY"


def operator_api(base_url: str, secret: str | None, stack: Callable[[], Stack]) -> N8nApi:
    """The variable comes first, so that no stack is needed yet."""
    if fault := url_fault(base_url):
        raise FactbusError(f"n8n's address {fault[0]}: {fault[1]}")

    @cache
    def key() -> str:
        if given := os.environ.get(KEY_VARIABLE):
            return given
        if secret is None:
            raise FactbusError(
                f"n8n's API needs a key: export {KEY_VARIABLE}, "
                "or set `api_key_secret` under `n8n:` in settings.yaml"
            )
        return stack().secrets.get(secret)

    return N8nApi(base_url.rstrip("/"), key, Http())

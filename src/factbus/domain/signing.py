"""Signs calls with the Standard Webhooks headers."""

import base64
import binascii
from datetime import UTC, datetime

from standardwebhooks import Webhook

from factbus.errors import FactbusError

_PREFIX = "whsec_"


def signing_secret(token: str) -> str:
    """A secret whose key is the ASCII bytes of `token`, so that n8n's Crypto node can be given it as text."""
    return _PREFIX + base64.b64encode(token.encode("ascii")).decode()


def key_of(secret: str) -> bytes:
    """`whsec_` marks a key in base64. Any other secret is its own key."""
    if not secret.startswith(_PREFIX):
        return secret.encode()
    encoded = secret.removeprefix(_PREFIX).rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if not key:
        raise FactbusError(f"a secret that starts with {_PREFIX} must go on in base64")
    return key


def signature_headers(secret: str, message_id: str, now: float, body: bytes) -> dict[str, str]:
    moment = datetime.fromtimestamp(int(now), UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now)),
        "webhook-signature": Webhook(key_of(secret)).sign(message_id, moment, body),
    }

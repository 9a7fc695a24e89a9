"""Where a large payload is uploaded. The key binds it to one source, one type and one content."""

import hashlib
from urllib.parse import quote

UPLOAD_PREFIX = "payloads/"


def source_prefix(source: str) -> str:
    """The part of the bucket that one source may write."""
    return f"{UPLOAD_PREFIX}{quote(source, safe='')}/"


def type_prefix(source: str, event_name: str) -> str:
    return f"{source_prefix(source)}{event_name}/"


def upload_key(source: str, event_name: str, payload: bytes) -> str:
    """The envelope's `$ref` is `s3://<bucket>/` followed by this."""
    return type_prefix(source, event_name) + hashlib.sha256(payload).hexdigest()

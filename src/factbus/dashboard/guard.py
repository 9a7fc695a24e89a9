"""Keeps web pages from elsewhere away from a server that holds the user's AWS credentials."""

import re
from collections.abc import Mapping

# Any port, so that an SSH tunnel works. A rebound DNS name shows as a foreign host.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
RESPONSE_HEADERS = [
    ("content-security-policy", _POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
]


def objection(method: str, headers: Mapping[str, str], *, to_api: bool) -> str | None:
    """Why a request must be refused. A link from another site may open a page, but never the API."""
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "the dashboard answers only to 127.0.0.1 and localhost"
    foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (foreign and to_api):
        return "the dashboard takes no requests from other origins"
    # No form can send this type, and no script from elsewhere can without a preflight.
    if method != "GET" and headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        return "anything but a GET needs the header Content-Type: application/json"
    return None

"""The bounded result that a consumer's answer leaves in its delivery."""

from factbus.domain import jsontext, limits

_MOST_DEPTH = limits.PAYLOAD_DEPTH - 2  # it must fit inside an outcome event's payload


def bounded_result(value: object) -> str | None:
    """JSON text. A result past the limits is replaced whole, because a part of one could mislead."""
    if value is None:
        return None
    try:
        jsontext.canonical(value, _MOST_DEPTH)
    except jsontext.JsonError:
        return too_large_result()
    text = jsontext.dumps(value)
    return text.decode() if len(text) <= limits.RESULT_BYTES else too_large_result()


def too_large_result() -> str:
    return jsontext.dumps({"truncated": True, "limit_bytes": limits.RESULT_BYTES}).decode()

"""The suite's config, and the seeded events that it sends, each with what should come of it."""

import random
from typing import NamedTuple

from tests.support.deployed import event

ATTEMPTS = 3
STORM_CONSUMERS = ("steady", "moody", "left", "right")
_TYPES = ("fanned", "urgent", "switched", "doomed", "unrouted", "down", "hanging", "healthy")
_SCHEMAS = {1: {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}}


class Sent(NamedTuple):
    detail: dict
    audiences: tuple[frozenset, ...] = (frozenset(),)
    """The consumers that must get it: one of these sets, as a reload may fall either side of it."""
    valid: bool = True


def to(*consumers):
    return (frozenset(consumers),)


def config(down_url, reloads=0, mended=False):
    """Each reload adds a type, and moves `switched` to the other consumer. `mended` adds the type `early`."""

    def route(type_, *consumers, **more):
        retry = {"attempts": ATTEMPTS, "backoff_seconds": 0.2}
        match = {"events": [f"storm.{type_}"]}
        return {"name": type_.strip("*"), "match": match, "to": list(consumers), "retry": retry, **more}

    def consumer(name, **more):
        url = f"${{RECEIVER_URL}}/{name}"
        return {"type": "webhook", "url": url, "timeout_seconds": 2, "max_in_flight": 20, **more}

    added = [f"added_{number}" for number in range(reloads + 1)] + ["added_early"] * mended
    return {
        "taxonomy": {"storm": {"types": {name: {"schemas": _SCHEMAS} for name in (*_TYPES, *added)}}},
        "routes": [
            route("fanned", "steady", "moody", scrub=["secret"]),
            route("urgent", "steady", priority="high"),
            route("switched", "right" if reloads % 2 else "left"),
            route("added_*", "left", "right"),
            route("doomed", "moody"),
            *(route(name, name) for name in ("down", "hanging", "healthy")),
        ],
        "consumers": {
            **{name: consumer(name) for name in STORM_CONSUMERS},
            "down": consumer("down", url=f"{down_url}/down"),
            "hanging": consumer("hanging", timeout_seconds=10, max_in_flight=8),
            "healthy": consumer("healthy", timeout_seconds=10, max_in_flight=8),
        },
    }


def one(source, number, type_, audiences, **payload):
    detail = event(f"storm.{type_}", {"n": number, **payload}, id=f"{source}-{number}", source=source)
    return Sent(detail, audiences)


def mixture(source, count, seed):
    """`count` events in a seeded order. Every 50 hold each kind, so a short run meets them all."""
    dice = random.Random(seed)
    sent = []
    for number in range(count):
        match number % 50:
            case 0 | 1 | 2:
                each = one(source, number, "fanned", to("steady", "moody"))
            case 3 | 4 | 5:  # a producer's retry, which restamps the time and the correlation id
                each = one(source, number - 3, "fanned", to("steady", "moody"))
            case 6:
                each = one(source, number, "urgent", to("steady"))
            case 7:  # the same id with other content
                each = one(source, number - 1, "urgent", to("steady"), other=True)
            case 8:
                each = one(source, number, "urgent", to(), n="not a number")._replace(valid=False)
            case 9:
                each = one(source, number, "added_early", to("left", "right"))._replace(valid=False)
            case 10:
                each = one(source, number, "doomed", to("moody"))
            case 11:
                each = one(source, number, "unrouted", to())
            case 12 if number % 250 == 12:  # too large for a doorbell, and for a row
                each = one(source, number, "urgent", to("steady"), bulk=dice.randbytes(140_000).hex())
            case share if share < 26:
                each = one(source, number, "fanned", to("steady", "moody"), secret="scrubbed")
            case share if share < 38:
                each = one(source, number, "switched", to("left") + to("right"))
            case _:
                each = one(source, number, "urgent", to("steady"))
        sent.append((number + dice.uniform(0, 60), each))  # a repeat may race its original, or overtake it
    return [each for _, each in sorted(sent, key=lambda pair: pair[0])]

"""A conductor or an action is not sent the completions of its own deliveries, which would never end."""

from collections.abc import Iterator

from factbus.config.problems import Problem
from factbus.domain.conductor_state import takes
from factbus.domain.config import Config
from factbus.domain.config.routes import Match
from factbus.domain.event import SYSTEM_SOURCE
from factbus.domain.own_events import OUTCOMES, own_event
from factbus.domain.patterns import PatternError

_COMPLETED = OUTCOMES[0]


def check(config: Config) -> Iterator[Problem]:
    local = {name for name, each in config.consumers.items() if each.type in ("conductor", "action")}
    for index, route in enumerate(config.routes):
        for name in route.to:
            if name in local and _takes_echo(route.match, name):
                message = f"sends {name} its own completions, and each of those would cause another"
                advice = f"add `payload: {{consumer: [{{anything-but: {name}}}]}}`"
                yield Problem(("routes", index, "match"), message, advice)


def _takes_echo(match: Match, consumer: str) -> bool:
    payload = {"consumer": consumer, "event": _COMPLETED, "source": SYSTEM_SOURCE, "result": None}
    try:
        return takes(match, own_event(_COMPLETED, "echo", payload, 0))
    except PatternError:  # another check reports it
        return False

"""A run with known outcomes, and the figures that it must give wherever they are shown.

Start a stack of its own with `**SECTIONS`, in process or deployed, and call `play`. Then, for any
overview as JSON, `figures_of(overview) == EXPECTED`.
"""

from factbus.aws.stack import Stack
from factbus.health.overview import overview
from tests.support.deployed import event
from tests.support.waiting import wait_until

_ALWAYS_MISSED = 0.001
_SLAS = {
    "broken": 600,
    "shaky": 600,
    "tardy": _ALWAYS_MISSED,
    "held": _ALWAYS_MISSED,
    "vague": 600,
    "steady": 600,
    "unused": None,
}
_ANY = {"schemas": {1: {"type": "object"}}}

SECTIONS = {
    "taxonomy": {"run": {"types": dict.fromkeys(_SLAS, _ANY)}, "other": {"types": {"unrouted": _ANY}}},
    "routes": [
        {
            "name": name,
            "match": {"events": [f"run.{name}"]},
            "to": [name],
            "retry": {"attempts": 2, "backoff_seconds": 0.1},
        }
        for name in _SLAS
    ],
    "consumers": {
        name: {"type": "webhook", "url": f"${{RECEIVER_URL}}/scripted/{name}", "sla_seconds": sla}
        for name, sla in _SLAS.items()
    },
    # Alerts are events too, so with them the totals would depend on when the sweep runs.
    "settings": {"alerts": {"enabled": False}},
}

_FIELDS = (
    *("name", "health", "success_rate", "delivered", "completed", "failed", "unconfirmed"),
    *("sla_compliance", "backlog", "overdue", "dlq_depth"),
)
_CONSUMERS = [
    ("broken", "failing", 0.0, 0, 0, 2, 0, 0.0, 0, 0, 2),
    ("shaky", "degraded", 0.75, 3, 3, 1, 0, 0.75, 0, 0, 1),
    ("tardy", "degraded", 1.0, 2, 2, 0, 0, 0.0, 0, 0, 0),
    ("held", "paused", None, 0, 0, 0, 0, 0.0, 3, 3, 0),
    ("vague", "unconfirmed", None, 2, 0, 0, 2, None, 0, 0, 0),
    ("steady", "healthy", 1.0, 4, 4, 0, 0, 1.0, 0, 0, 0),
    ("unused", "idle", None, 0, 0, 0, 0, None, 0, 0, 0),
]
EXPECTED = {
    "health": "failing",
    "consumers": [dict(zip(_FIELDS, row, strict=True)) for row in _CONSUMERS],
    "totals": {
        "events": 19,
        "events_by_category": {"run": 17, "other": 2},
        "duplicates": 3,
        "rejections": 1,
        "conflicts": 1,
        "unrouted": 2,
        "success_rate": 0.75,
        "delivered": 11,
        "completed": 9,
        "failed": 3,
        "unconfirmed": 2,
        "backlog": 3,
        "dead_letters": 5,
        "dead_letters_by_kind": {"exhausted": 3, "rejected": 1, "conflict": 1, "transport": 0},
        "open_incidents": 0,
    },
}


def figures_of(document):
    """The part of an overview that does not depend on how fast the machine is."""
    return {
        "health": document["health"],
        "consumers": [{field: each[field] for field in _FIELDS} for each in document["consumers"]],
        "totals": {field: document["totals"][field] for field in EXPECTED["totals"]},
    }


def play(bus):
    """Takes an `InProcess` or a `Deployed`, and returns when all that will happen has happened.

    To mend `broken` afterwards: `bus.receiver.answer("/scripted/broken", 200)`, and replay.
    """
    in_process = hasattr(bus, "run")
    stack = bus.stack if in_process else Stack(bus.clients, bus.manifest)

    def settle(**wanted):
        def reached():
            if in_process:
                bus.run(5)
            totals = overview(stack, thorough=True).totals
            seen.update((name, getattr(totals, name)) for name in wanted)
            return all(seen[name] >= least for name, least in wanted.items())

        seen = {}
        try:
            wait_until(reached, f"the totals to reach {wanted}", timeout=180, every=1)
        except AssertionError as failure:
            failure.add_note(f"they stood at {seen}")
            raise

    def several(number, name):
        return [event(name) for _ in range(number)]

    stack.gates.set_paused("held", True)
    bus.receiver.answer("/scripted/broken", 500)
    bus.receiver.answer("/scripted/vague", 202)
    bus.receiver.answer("/scripted/shaky", lambda call: 500 if call.json["payload"] else 200)
    bus.receiver.answer("/scripted/steady", 500, 200)  # a retry that succeeds is no failure
    steady = several(4, "run.steady")
    bus.put(*steady, *several(2, "run.broken"), event("run.shaky", {"poison": True}))
    bus.put(*several(2, "run.tardy"), *several(3, "run.held"), *several(2, "run.vague"))
    bus.put(*several(2, "other.unrouted"), event("run.undeclared"))
    settle(failed=3, completed=6)
    bus.put(*several(3, "run.shaky"), *steady[:3], {**steady[3], "payload": {"changed": True}})
    settle(events=19, completed=9, unconfirmed=2, duplicates=3, rejections=1, conflicts=1, dead_letters=5)

"""Figures, alerts and the watchdog, over the real use cases in this process."""

import pytest

from factbus.domain.dead_letter import LetterFilter
from factbus.health.overview import overview
from factbus.health.review import review_health
from factbus.operations.replay import replay
from tests.support.deployed import event
from tests.support.in_process import in_process
from tests.support.receiver import Receiver

ALERTS = ["system.sla_*", "system.failure_rate_*", "system.dead_letter*", "system.circuit_*"]


def sections(settings=None, **job):
    """`job` takes the work, with one attempt, and `pager` takes the alerts."""
    once = {"attempts": 1}
    return {
        "routes": [
            {"name": "work", "match": {"events": ["test.single"]}, "to": ["job"], "retry": once},
            {
                "name": "alerts",
                "match": {"events": [*ALERTS, "system.went_quiet", "system.active_again"]},
                "to": ["pager"],
                "retry": once,
            },
        ],
        "consumers": {
            "job": {"type": "webhook", "url": "${RECEIVER_URL}/job", **job},
            "pager": {"type": "webhook", "url": "${RECEIVER_URL}/pager", "sla_seconds": 30},
        },
        "settings": settings or {},
    }


class Watched:
    """An operator's view of the in-process stack."""

    def __init__(self, bus):
        self.bus = bus

    def configure(self, settings=None, **job):
        self.bus.deploy(**sections(settings, **job))
        self.bus.restart_functions()

    def work(self, *answers, payload=None):
        """One event for each answer that the job gives."""
        for answer in answers:
            self.bus.receiver.answer("/job", answer)
            self.bus.put(event("test.single", payload))
            self.bus.run()

    def review(self, times=1, every=60):
        for _ in range(times):
            self.bus.pass_time(every)
            review_health(self.bus.new_stack(), self.bus.clock() + 40)
            self.bus.run()

    def replay_all(self):
        stack = self.bus.new_stack()
        list(replay(stack, list(stack.dead_letters.find(LetterFilter(), stack.now()))))
        self.bus.run()

    def overview(self, **options):
        return overview(self.bus.new_stack(), **options)

    def figures(self, name="job"):
        return next(each for each in self.overview().consumers if each.name == name)

    def alerts(self):
        return [call.json for call in self.bus.receiver.calls("/pager")]

    def news(self, about="job"):
        return sorted(each["type"] for each in self.alerts() if each["payload"]["consumer"] == about)


@pytest.fixture
def bus(moto_endpoints, tmp_path):
    with Receiver() as receiver, in_process(tmp_path / "config", receiver, **sections()) as running:
        running.pass_time(3600 - running.clock() % 3600 + 600)  # ten past the hour, whenever the test runs
        running.deploy()
        yield running


@pytest.fixture
def watched(bus):
    return Watched(bus)

"""A desk or a whole worker on the in-process stack, with a handler that the test supplies."""

import threading
from contextlib import contextmanager

import pytest

from factbus.worker.agent import agent_duty
from factbus.worker.desk import Desk
from factbus.worker.machine import Worker
from tests.support.in_process import in_process

CONSUMERS = {
    "scout": {"type": "agent", "registry": "crew", "max_in_flight": 3},
    "scribe": {"type": "agent", "registry": "crew"},
    "rival": {"type": "agent", "registry": "others"},
    "loner": {"type": "agent"},
}
ROUTES = [
    {
        "name": "work",
        "match": {"events": ["test.ping"]},
        "to": ["scout"],
        "retry": {"attempts": 3, "backoff_seconds": 10},
        "scrub": ["secret"],
    }
]


@pytest.fixture
def bus(moto_endpoints, tmp_path, receiver):
    with in_process(tmp_path / "config", receiver, consumers=CONSUMERS, routes=ROUTES) as running:
        yield running


class Agent:
    """One worker process's view of an agent. `seen` holds what its handler was given."""

    def __init__(self, bus, handler=None, name="scout", lease=30, **fields):
        self.bus, self.seen, self.stack, self.queue = bus, [], bus.new_stack(), bus.queue_of(name)

        def noting(event):
            self.seen.append(event)
            return handler(event) if handler else None

        consumer = self.stack.live_config.get().config.consumers[name].model_copy(update=fields)
        self.duty = agent_duty(name, consumer, noting)
        self.desk = Desk(self.stack, self.duty, lease)

    @property
    def ids(self):
        return [event.id for event in self.seen]

    def receive(self):
        return self.stack.queues.receive(self.queue, hide_for=self.desk.lease_seconds)

    def work(self):
        """Until nothing is visible in its queue."""
        while messages := self.receive():
            for chain in self.desk.sort(messages)[0]:
                self.desk.work_off(chain, lambda: True)


@pytest.fixture
def agent(bus):
    return lambda *handler, **fields: Agent(bus, *handler, **fields)


@pytest.fixture
def running(bus):
    """Runs a real Worker in a thread. Its queues answer at once, so each empty poll is given a pause."""

    @contextmanager
    def run(*duties):
        stack, failures = bus.new_stack(), []
        stack.queues = _LongPolled(stack.queues, bus)
        worker = Worker(stack, duties)
        worker.failures = failures

        def serve():
            try:
                worker.run()
            except Exception as error:
                failures.append(error)

        worker.thread = threading.Thread(target=serve, daemon=True)
        worker.thread.start()
        try:
            yield worker
        finally:
            worker.stop()
            worker.thread.join(30)
        assert not worker.thread.is_alive()

    return run


class _LongPolled:
    """Also knows which queues were deployed, where the fake would make up any that it is asked for."""

    def __init__(self, queues, bus):
        self._queues = queues
        layout = bus.stack.live_config.pointer().layout
        self._deployed = {bus.names.resource(each.suffix) for own in layout.queues.values() for each in own}

    def __getattr__(self, name):
        return getattr(self._queues, name)

    def depth(self, queue):
        return self._queues.depth(queue) if queue in self._deployed else None

    def receive(self, queue, **request):
        return self._queues.receive(queue, **request) or threading.Event().wait(0.02) or []

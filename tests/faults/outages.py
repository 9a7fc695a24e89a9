"""A consumer that is down, and one that hangs. No fault is injected, and no sweep is added."""

import math
import threading
import time

from tests.faults import checker, workload
from tests.support.receiver import Answer, Receiver
from tests.support.waiting import wait_until


def outage(rig, seconds, events):
    """Events keep coming while connections are refused. Then the consumer starts, and no one does a thing."""
    sent = [workload.one("outage", number, "down", workload.to("down")) for number in range(events)]
    back_at = time.time() + seconds
    for number, each in enumerate(sent):
        rig.put([each])
        time.sleep(max(0, back_at - time.time()) / (events - number))
    wait_until(lambda: rig.stack.gates.get("down", fresh=True).holds, "the circuit to open", 120)
    port = rig.closed_port.getsockname()[1]
    rig.closed_port.close()
    receiver = Receiver(port=port)
    rig.behave("down", lambda _: Answer(delay=0.02), receiver)
    with receiver:
        back_at = time.time()
        wait_until(lambda: not checker.check_calls(sent, rig.seen("outage"), ()), "the backlog to drain", 240)
        drained_in = time.time() - back_at
    return checker.check_calls(sent, rig.seen("outage"), rig.excused()), {
        "down_seconds": seconds,
        "events": events,
        "calls": len(rig.seen("outage")),
        "drained_in_seconds": round(drained_in, 1),
        "most_calls_at_once": receiver.most_at_once["/down"],
        "dead_letters": len(rig.letters("outage")),
    }


def hang(rig, waiting, events, per_second=10):
    """Times a healthy consumer from `PutEvents` to its call, beside one that answers nothing."""
    release = threading.Event()
    rig.behave("hanging", lambda _: Answer(503, gate=release))
    rig.behave("healthy")
    _time_healthy(rig, "warm-up", 20, per_second)
    # Those that it has been called for do not count as waiting.
    rig.put([workload.one("hang", number, "hanging", ()) for number in range(waiting + 100)])
    try:
        rig.deployed.wait_until_ingested(180)
        wait_until(lambda: rig.seen("hang"), "the first call to hang")
        findings, latencies = _time_healthy(rig, "beside", events, per_second)
        return findings, {
            "waiting_at_end": len(list(rig.stack.deliveries.waiting("hanging"))) - len(rig.seen("hang")),
            "calls_to_the_hanging_one": len(rig.seen("hang")),
            "healthy_events": events,
            **{f"p{n}_seconds": round(latencies[math.ceil(events * n / 100) - 1], 3) for n in (50, 99, 100)},
        }
    finally:
        release.set()


def _time_healthy(rig, source, events, per_second):
    sent = [workload.one(source, number, "healthy", workload.to("healthy")) for number in range(events)]
    put_at = {}
    for each in sent:
        put_at[each.detail["id"]] = time.time()
        rig.put([each])
        time.sleep(1 / per_second)
    wait_until(lambda: len({call.event_id for call in rig.seen(source)}) == events, "the healthy one", 120)
    seen = rig.seen(source)
    first_at = {call.event_id: call.at for call in reversed(seen)}
    return checker.check_calls(sent, seen, rig.excused()), sorted(first_at[i] - put_at[i] for i in put_at)

"""What reading the figures takes, in calls and items."""

from collections import Counter

from factbus.domain.figures import HOUR
from factbus.health.overview import overview
from tests.support.deployed import event


def reading(bus, read):
    """Calls by method, and the items that they returned."""
    items = []

    def counting(real):
        answer = real()
        items.extend(
            [*answer.get("Items", ()), *(r for t in answer.get("Responses", {}).values() for r in t)]
        )
        return answer

    before = Counter(bus.dynamodb.calls)
    for method in ("query", "batch_get_item"):
        bus.dynamodb.fail(method, *[counting] * 2000)
    read()
    bus.dynamodb.heal()
    return bus.dynamodb.calls - before, len(items)


def count_facts(bus, facts):
    for hours_ago in range(20):
        at = bus.clock() - hours_ago * HOUR
        bus.stack.tallies.add_for_consumer("job", at, {"completed": facts // 20}, "completed")
    for _ in range(50):  # enough to reach every shard
        bus.stack.tallies.add_for_system(bus.clock(), {"events.test": facts // 50})


def test_the_overview_reads_the_same_at_a_thousand_facts_as_at_a_million(bus, watched):
    watched.review()
    count_facts(bus, 1000)
    watched.review(every=600)
    at_a_thousand = reading(bus, watched.overview)

    count_facts(bus, 999_000 - 20)
    bus.put(*(event("test.single") for _ in range(40)))
    bus.run()
    watched.review(every=600)
    assert watched.figures().completed == 1_000_020
    assert reading(bus, watched.overview) == at_a_thousand


def test_a_hundred_consumers_take_a_few_dozen_calls(bus, watched):
    consumers = {f"c{number}": {"type": "webhook", "url": "${RECEIVER_URL}/c"} for number in range(100)}
    route = {"name": "one", "match": {"events": ["test.single"]}, "to": ["c77"], "retry": {"attempts": 2}}
    bus.deploy(consumers=consumers, routes=[route])
    bus.restart_functions()
    watched.review()
    bus.receiver.answer("/c", 500)
    bus.put(event("test.single"))
    bus.run()
    stack = bus.new_stack()
    calls, _ = reading(bus, lambda: overview(stack))
    assert calls.total() <= 60
    assert set(calls) == {"get_item", "query", "batch_get_item"}
    worst = overview(stack).consumers[0]
    assert (worst.name, worst.health, worst.backlog) == ("c77", "degraded", 1)


def test_an_idle_review_writes_one_row_and_sends_nothing(bus, watched):
    watched.review()
    sent = bus.sqs.calls["send_message_batch"]
    calls, _ = reading(bus, lambda: watched.review(every=600))
    assert (calls["put_item"], calls["update_item"], bus.sqs.calls["send_message_batch"]) == (1, 0, sent)

"""Messages to an agent by name."""

import pytest

from factbus import Publisher, RefusedError
from factbus.domain.event import InvalidEventError
from factbus.domain.judgement import Judge
from factbus.operations.consumers import missed_by
from factbus.operations.replay import replay
from tests.support.deployed import event
from tests.support.small_configs import event_of
from tests.worker.conftest import CONSUMERS


def send(bus, sender="scribe", to="scout", **envelope):
    sent = Publisher(sender, clients=bus.clients).send(to, {"text": "hello"}, **envelope)
    bus.run()
    return sent.event.detail()


def test_a_message_reaches_its_addressee_once_in_a_taxonomy_that_does_not_declare_it(bus, agent):
    for _ in range(2):
        send(bus, id="m1")
    scout = agent()
    scout.work()
    assert [(each.id, each.source, each.payload) for each in scout.seen] == [
        ("m1", "scribe", {"text": "hello"})
    ]
    assert bus.letters() == []


@pytest.mark.parametrize(
    ("sender", "to"),
    [("scout", "rival"), ("scout", "loner"), ("loner", "loner"), ("cli", "scout"), ("scout", "nobody")],
)
def test_a_message_from_outside_the_registry_is_dead_lettered(bus, sender, to):
    detail = send(bus, sender, to)
    [letter] = bus.letters()
    assert (letter.kind, letter.reason.partition(":")[0], bus.fact(detail)) == (
        "rejected",
        "NotRegistryMember",
        None,
    )


def test_a_dead_lettered_message_can_be_replayed(bus, agent):
    def refuse(_):
        raise RefusedError("not now")

    detail, mended = send(bus), agent()
    agent(refuse).work()
    bus.run()
    list(replay(bus.stack, bus.letters()))
    mended.work()
    bus.run()
    assert (mended.ids, bus.letters()) == ([detail["id"]], [])


def test_a_backfill_never_gives_one_agent_anothers_message(bus):
    for to in (None, "scout"):
        bus.put(event("test.single", id=f"to {to}", source="scribe", **({"to": to} if to else {})))
    bus.run()
    bus.apply(routes=[{"name": "late", "match": {"events": "test.single"}, "to": "rival"}])
    assert [each.fact.event.id for each in missed_by(bus.stack, "rival", 0, None)] == ["to None"]


def test_routes_lend_an_addressed_event_their_terms_and_scrubs_but_no_consumer(bus):
    ping = {"events": "test.ping"}
    routes = [
        {"name": "theirs", "match": ping, "to": "rival", "scrub": "secret"},
        {"name": "own", "match": ping, "to": "scout", "priority": "high", "retry": {"attempts": 7}},
    ]
    decision = Judge(bus.config(routes=routes)).decide(event_of("test.ping", source="scribe", to="scout"))
    [chosen] = decision.chosen
    assert (chosen.consumer, chosen.priority, chosen.retry.attempts) == ("scout", "high", 7)
    assert (chosen.scrub, decision.routes) == (("secret",), ("own",))


def test_an_address_is_no_way_round_clearance(bus):
    consumers = CONSUMERS | {"scribe": {**CONSUMERS["scribe"], "clearance": ["security"]}}
    judge = Judge(bus.config(consumers=consumers))
    assert judge.decide(event_of("security.finding", source="scout", to="scribe")).chosen
    with pytest.raises(InvalidEventError, match="scout has no clearance for security"):
        judge.decide(event_of("security.finding", source="scribe", to="scout"))


def test_a_taxonomy_may_give_messages_a_schema(bus):
    taxonomy = {"agent": {"types": {"message": {"schemas": {1: {"required": ["task"]}}}}}}
    judge = Judge(bus.config(taxonomy=taxonomy, routes=[]))
    with pytest.raises(InvalidEventError, match=r"payload\.task: is required"):
        judge.decide(event_of("agent.message", source="scribe", to="scout"))


def test_a_message_for_no_one_is_rejected(bus):
    bus.put(event("agent.message", source="scribe"))
    bus.run()
    assert [letter.reason[:15] for letter in bus.letters()] == ["to: is required"]

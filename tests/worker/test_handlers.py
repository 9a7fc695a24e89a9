"""What a handler may be, and what becomes of what it returns or raises."""

import asyncio
import json
import sys
from decimal import Decimal

import pytest
from pydantic import BaseModel

from factbus import Publisher, RefusedError
from factbus.domain import jsontext
from factbus.domain.config.agent import AgentConsumer
from factbus.domain.delivery import Delivery, DeliveryKey
from factbus.worker.agent import AgentCaller
from factbus.worker.loading import HandlerError, load_handler
from tests.support.deployed import event

DELIVERY = Delivery(
    key=DeliveryKey("f", "scout"),
    name="test.ping",
    correlation_id="c",
    accepted_at=0,
    give_up_at=0,
    kept_until=0,
)
REQUEST = "incident.investigation_requested"


def caller(handler, **fields):
    agent = AgentCaller(AgentConsumer(type="agent", **fields), handler)
    return lambda detail=None: agent.call(DELIVERY, jsontext.dumps(detail or event()))


def asynchronous(handler):
    async def later(each):
        await asyncio.sleep(0)
        return handler(each)

    return later


@pytest.fixture(params=[lambda handler: handler, asynchronous], ids=["sync", "async"])
def either(request):
    return lambda handler, **fields: caller(request.param(handler), **fields)


def test_what_a_handler_publishes_names_the_event_as_its_cause(either):
    detail = event()
    answer = either(lambda _: Publisher("scout").event("test.ping").detail())(detail)
    made = json.loads(answer.result)
    assert (made["causation_id"], made["correlation_id"]) == (detail["id"], detail["correlation_id"])


def test_a_failure_names_its_type_and_place_and_no_value(either, caplog):
    answer = either(lambda each: int(each.payload["token"]))(event(payload={"token": "hunter2"}))
    assert (answer.kind, answer.processed) == ("failed", True)
    assert answer.detail.startswith("the handler raised ValueError at test_handlers.py:")
    assert "hunter2" not in answer.detail + str([vars(each) for each in caplog.records])


def test_a_handler_that_exits_fails_its_delivery_and_no_other(either):
    call = either(lambda each: each.payload and sys.exit(0))
    assert [call(event(payload=each)).kind for each in ({"exit": 1}, {})] == ["failed", "completed"]


def test_a_handler_can_refuse_what_no_retry_would_mend(either):
    def handler(_):
        raise RefusedError("no such repository")

    answer = either(handler)()
    assert (answer.kind, answer.detail) == ("refused", "the handler refused it: no such repository")


def test_an_async_handler_is_cancelled_at_its_timeout():
    answer = caller(lambda _: asyncio.sleep(60), timeout_seconds=0.01)()
    assert (answer.kind, answer.detail) == ("failed", "timed out after 0.01 s")


def test_async_calls_share_one_loop():
    loops = []
    call = caller(asynchronous(lambda _: loops.append(asyncio.get_running_loop())))
    assert [call().kind, call().kind] == ["completed"] * 2
    assert loops[0] is loops[1]


class Finding(BaseModel):
    score: int


@pytest.mark.parametrize(
    ("returned", "kept"),
    [
        (None, None),
        (Finding(score=3), '{"score":3}'),
        ({"findings": [Finding(score=3)]}, '{"findings":[{"score":3}]}'),
        ({"n": Decimal("0.12345678901234567890123")}, '{"n":0.12345678901234567890123}'),
        ("x" * 20_000, '{"truncated":true,"limit_bytes":16384}'),
        (object(), None),
    ],
    ids=["none", "model", "nested model", "exact", "large", "not JSON"],
)
def test_whatever_a_handler_returns_completes_its_delivery(returned, kept):
    answer = caller(lambda _: returned)()
    assert (answer.kind, answer.result) == ("completed", kept)


def test_an_agent_can_ask_for_cloudevents():
    answer = caller(lambda each: [each["type"], each["data"]], format="cloudevents")(event(payload={"n": 1}))
    assert json.loads(answer.result) == ["test.ping", {"n": 1}]


def test_a_result_that_breaks_the_completion_contract_is_a_failure():
    request = event(REQUEST, {"completion": {"required": ["summary"]}})
    assert caller(lambda _: {"summary": "disk"})(request).kind == "completed"
    assert caller(lambda _: {"other": 1})(request).detail.endswith("it lacks summary")


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def loading(text, spec="an_agent:handle", folder="one"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "an_agent.py").write_text(text)
        return load_handler(spec, tmp_path / folder)

    yield loading
    sys.modules.pop("an_agent", None)


@pytest.mark.parametrize(
    ("text", "spec", "told"),
    [
        ("", "absent:handle", "no module absent is in .* set `code`"),
        ("import absent", "an_agent:handle", "importing it raised ModuleNotFoundError: .*absent"),
        ("def handle(:", "an_agent:handle", "SyntaxError.*line 1"),
        ("", "an_agent:handle", "an_agent has no handle"),
        ("handle = 1", "an_agent:handle", "function of one argument"),
        ("def handle(event, context): pass", "an_agent:handle", "function of one argument"),
        ("def handle(event): yield", "an_agent:handle", "is a generator"),
    ],
)
def test_a_handler_that_cannot_work_is_told_before_any_delivery(load, text, spec, told):
    with pytest.raises(HandlerError, match=told):
        load(text, spec)


def test_one_agent_is_never_given_anothers_module_of_the_same_name(load):
    assert load("def handle(event): return 1")(None) == 1
    with pytest.raises(HandlerError, match="the name an_agent is taken"):
        load("def handle(event): return 2", folder="two")

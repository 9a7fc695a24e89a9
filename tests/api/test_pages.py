"""The pages in a real browser, on the in-process stack."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, page_of
from tests.support.deployed import event
from tests.support.fake_aws import aws_error

pytestmark = [pytest.mark.browser, pytest.mark.slow]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, api):
    with page_of(browser, api.url) as opened:
        yield opened


def test_event_text_stays_text_and_its_numbers_stay_exact(bus, page):
    detail = event("test.doomed", {MARKUP: "NUMBERS", "name": "a\u202eb"}, id=f"{MARKUP}&?#/")
    numbers = ["0.1234567890123456789012", "9007199254740993"]
    bus.receiver.answer("/failing", 500)
    bus.put_text("tests", "test.doomed", json.dumps(detail).replace('"NUMBERS"', f"[{','.join(numbers)}]"))
    bus.put(event("incident.observed", {"incident": MARKUP, "severity": 5}))
    bus.run(5)

    def shows(text):
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("main img")).to_have_count(0)

    page.goto("/dead-letters")
    shows(MARKUP)
    page.get_by_role("link", name="test.doomed").click()
    for text in (MARKUP, *numbers, "a\\u202eb"):
        shows(text)
    page.get_by_role("link", name=detail["id"]).click()
    page.get_by_role("button", name="Show the payload").click()
    shows(numbers[0])
    page.get_by_role("link", name="Incidents").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(MARKUP)


def test_a_bulk_replay_takes_every_letter_that_the_filter_matches_and_no_other(bus, page):
    bus.receiver.answer("/failing", 500)
    bus.put(*(event("test.doomed") for _ in range(105)), event("test.undeclared"))
    bus.run(5)
    bus.receiver.answer("/failing", 200)
    page.goto("/dead-letters")
    page.get_by_label("Consumer").select_option("failing")
    expect(page).to_have_url(re.compile(r"\?consumer=failing$"))
    page.get_by_role("button", name="Replay all").click()
    expect(page.get_by_role("dialog")).to_contain_text("Replay 105 dead letters?")
    page.get_by_role("dialog").get_by_role("button", name="Replay").click()
    expect(page.locator("#toasts")).to_have_text("105 retrying.", timeout=180_000)
    assert [each.kind for each in bus.letters(statuses=("pending",))] == ["rejected"]


def test_a_discard_asks_first_and_takes_only_what_is_selected(bus, page, doom):
    _, kept = doom(event("test.doomed", id="unwanted"), event("test.doomed"))
    page.goto("/dead-letters")
    page.get_by_label("Select unwanted").check()
    page.get_by_role("button", name="Discard 1 selected").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(bus.letters()) == 2
    page.get_by_role("button", name="Discard 1 selected").click()
    page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    assert [each.id for each in bus.letters()] == [kept]


def test_the_keyboard_finds_a_workflow_and_a_live_update_keeps_the_focus(bus, page):
    page.goto("/")
    expect(page.locator("tbody tr")).to_have_count(8)
    page.keyboard.press("/")
    page.keyboard.type("alp")
    bus.put(event("test.single"))
    bus.run()
    expect(page.locator("tbody .badge")).to_have_text(["healthy"])
    page.keyboard.type("ha")
    expect(page).to_have_url(re.compile(r"\?q=alpha$"))
    for key in ("Tab", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("alpha")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("alpha")


def test_a_row_that_rises_to_the_top_keeps_the_focus(page, doom):
    page.goto("/")
    link = page.get_by_role("link", name="failing", exact=True)
    link.focus()
    doom(event("test.doomed"))
    expect(page.locator("a.lead").first).to_have_text("failing")
    expect(link).to_be_focused()


def test_a_search_leads_to_a_types_events_or_to_an_ids_trace(bus, page):
    bus.put(ping := event("test.ping"), event("security.finding"))
    bus.run(3)
    page.goto("/events")
    for text, found in {"security.*": "a.lead", ping["correlation_id"]: "summary .name"}.items():
        page.get_by_role("searchbox").clear()
        page.keyboard.type(text)
        page.keyboard.press("Enter")
        wanted = ["security.finding"] if "*" in text else ["test.ping", "to alpha", "to beta"]
        expect(page.locator(found)).to_have_text(wanted)


def test_the_map_narrows_to_the_paths_through_a_box(page):
    page.goto("/map")
    expect(page.get_by_role("link", name="test.unrouted").locator(".tag")).to_have_text("unrouted")
    page.get_by_role("link", name="beta").click()
    expect(page.locator(".node .clip")).to_have_text(
        ["test.ping", "test.graded", "fan-out", "critical", "beta"]
    )


def test_the_map_folds_types_that_go_the_same_way_and_a_search_finds_an_unrouted_one(bus, page):
    schema = {"schemas": {1: {"type": "object"}}}
    bus.deploy(
        taxonomy={
            "job": {"types": dict.fromkeys(["start", "end", "fail"], schema)},
            "git": {"types": {"push": schema}},
        },
        routes=[
            {"name": "errors", "match": {"events": ["job.fail"]}, "to": ["alpha"]},
            {"name": "costs", "match": {"events": ["job.*"]}, "to": ["beta"]},
        ],
    )
    page.goto("/map")
    types = page.get_by_role("region", name="Types").get_by_role("link")
    expect(types).to_have_text(["job.fail", "job.*2 of 3 types", "git.pushunrouted"])
    types.nth(1).click()
    expect(types).to_have_text(["job.fail", "job.start", "job.end"])
    page.get_by_role("link", name="Show everything").click()
    for text, boxes in {"push": ["git.push"], "job.end": ["job.end", "costs", "beta"]}.items():
        page.get_by_role("searchbox").fill(text)
        expect(page.locator(".node .clip")).to_have_text(boxes)


def test_empty_missing_and_failed_pages_say_so_and_mend_by_themselves(bus, page):
    for path, text in {
        "/events": "No events match",
        "/incidents": "No incidents",
        "/dead-letters": "No open dead letters",
        "/workflows/nope": "no consumer named nope",
        "/trace?id=nope": "Nothing is recorded",
        "/nope": "No such page",
    }.items():
        page.goto(path)
        expect(page.locator("main")).to_contain_text(text)
    bus.dynamodb.fail("query", *[aws_error("ExpiredTokenException")] * 1000)
    page.goto("/")
    expect(page.locator("main")).to_contain_text("ExpiredTokenException")
    bus.dynamodb.heal()
    expect(page.locator("h1")).to_have_text("Overview")
    bus.pass_time(200)
    expect(page.locator("#banners")).to_contain_text("No heartbeat for 3 min")


def test_the_theme_is_remembered_and_no_page_overflows_a_phone(page, letter):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/")
    for theme in ("system", "light"):
        page.get_by_role("button", name=f"Theme: {theme}").click()
    listings = ("/", "/map", "/events", "/incidents", "/dead-letters")
    for path in (*listings, "/workflows/failing", f"/trace?id={letter}", f"/dead-letters/{letter}"):
        page.goto(path)
        expect(page.locator("h1")).to_be_visible()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360, path

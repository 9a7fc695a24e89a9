"""`factbus dashboard` in front of a deployed stack, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import scripted_run
from tests.support.api_client import ApiClient, GatewayClient
from tests.support.browser import chromium, dashboard, page_of
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def played(browser, deploy_stack):
    stack = deploy_stack(**scripted_run.SECTIONS)
    scripted_run.play(stack)
    return stack


@pytest.fixture
def url(played, tmp_path):
    played.sweep()  # for a heartbeat
    with dashboard(played, tmp_path) as served:
        yield served


@pytest.fixture
def page(browser, url):
    with page_of(browser, url) as opened:
        yield opened


def percent(rate):
    return "\N{EN DASH}" if rate is None else f"{rate:.0%}"


def figure(page, label):
    return page.locator(f'[data-figure="{label}"] > :not(.label)')


def test_the_scripted_run_gives_its_exact_figures_in_the_api_and_on_the_page(played, url, page):
    for api in (GatewayClient(played), ApiClient(url)):
        assert scripted_run.figures_of(api.get("health")) == scripted_run.EXPECTED
    page.goto("/")
    for label, shown in {
        "Events": ["19", "2 unrouted"],
        "Success rate": ["75%", "9 of 12"],
        "Backlog": ["3", "11 delivered"],
        "Dead letters": ["5", "Inspect and replay"],
        "Rejections": ["1", "3 duplicates, 1 conflict"],
        "Open incidents": ["0", "None open"],
    }.items():
        expect(figure(page, label)).to_have_text(shown)
    expect(page.get_by_role("region", name="By category").get_by_role("link")).to_have_text(
        ["run17", "other2"]
    )

    consumers, titles = scripted_run.EXPECTED["consumers"], page.locator("th").all_inner_texts()
    expect(page.locator("a.lead")).to_have_text([each["name"] for each in consumers])
    for title, field, written in [
        ("Health", "health", str),
        ("Success", "success_rate", percent),
        ("In SLA", "sla_compliance", percent),
        ("Backlog", "backlog", str),
        ("Dead", "dlq_depth", str),
    ]:
        cells = page.locator(f"td:nth-child({titles.index(title) + 1})")
        expect(cells).to_have_text([written(each[field]) for each in consumers])

    for each in consumers:
        page.goto(f"/workflows/{each['name']}")
        finished = f"{each['completed']} of {each['completed'] + each['failed']}"
        expect(figure(page, "Success rate")).to_have_text([percent(each["success_rate"]), finished])
        expect(figure(page, "Delivered")).to_have_text(
            [str(each["delivered"]), f"{each['unconfirmed']} unconfirmed"]
        )
        expect(figure(page, "Backlog")).to_have_text([str(each["backlog"]), f"{each['overdue']} overdue"])


def test_a_failing_workflow_is_found_replayed_and_seen_to_recover(played, page):
    earlier_calls = len(played.receiver.calls("/scripted/broken"))
    page.goto("/")
    worst = page.locator("tbody tr").first
    expect(worst).to_contain_text("failing")
    worst.get_by_role("link", name="broken").click()
    page.get_by_role("link", name="run.broken").first.click()
    expect(page.locator(".callout")).to_contain_text("HTTP 500")
    expect(page.get_by_role("region", name="Event")).to_contain_text('"type": "broken"')

    played.receiver.answer("/scripted/broken", 200)
    page.get_by_role("button", name="Replay").click()
    expect(page.locator(".callout")).to_contain_text("The replay succeeded")
    expect(page.locator(".steps strong")).to_have_text(["failed", "failed", "replayed", "completed"])

    page.get_by_role("region", name="Details").get_by_role("link", name="broken").click()
    page.get_by_role("button", name="Replay all").click()
    expect(page.get_by_role("dialog")).to_contain_text("Replay 1 dead letter?")
    page.get_by_role("dialog").get_by_role("button", name="Replay").click()
    expect(page.locator(".title .badge")).to_have_text("healthy")
    expect(page.get_by_text("No open dead letters")).to_be_visible()
    assert len(played.receiver.calls("/scripted/broken")) == earlier_calls + 2


def test_an_outage_shows_on_the_page_and_in_the_alert_file_until_it_ends(played, page, tmp_path):
    alert = tmp_path / f"{played.names.bus}.alert.json"
    page.goto("/")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    played.emulator.stop()
    try:
        wait_until(alert.exists, "the alert file")
        assert json.loads(alert.read_text())["problem"] == "aws_unreachable"
        expect(page.locator("#banners")).to_contain_text("Not updated since")
    finally:
        played.emulator.start()
    played.sweep()
    wait_until(lambda: not alert.exists(), "the alert file to go")
    expect(page.locator("#banners")).to_be_empty()

"""The machine's own Chromium, driven by Playwright, and the dashboard for it to open."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import program

_PATIENCE_MS = 45_000


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def page_of(browser, url):
    """Fails on the way out if a script threw, or if the page broke its own CSP."""
    problems = []
    with browser.new_context(base_url=url, viewport={"width": 1360, "height": 860}) as context:
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield page
    assert problems == []


@contextmanager
def dashboard(stack, folder):
    """Runs `factbus dashboard` for a deployed stack, and yields its URL."""
    command = [sys.executable, "-m", "factbus", "dashboard", "--port", "0", "--folder", folder]
    with subprocess.Popen(command, env=stack.env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().removeprefix("Dashboard: ").strip()
        finally:
            process.terminate()
    assert process.returncode == 0

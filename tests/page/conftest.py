import os
import re

import pytest
from playwright.sync_api import expect

from benchmarks._browser import CHROMIUM, chromium
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording_writer import write_recording

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")  # while Playwright runs, no other test of this process can start an event loop
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page in India's time zone. Errors and requests to other hosts land in `page.complaints`, and fail the test."""
    options = {"viewport": {"width": 1100, "height": 720}, "timezone_id": "Asia/Kolkata", "locale": "en-GB"}
    with browser.new_context(reduced_motion="reduce", **options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.complaints = complaints = []
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda to: re.match(r"http://127\.0\.0\.1:|data:", to.url) or complaints.append(to.url))
        yield page
        # The browser itself logs each request to a server that has stopped.
        assert [one for one in complaints if not re.search(r"net::ERR_(CONNECTION_|EMPTY_RESPONSE)", one)] == []


class Plan:
    """The mouse on the floor plan, in metres."""

    def __init__(self, page):
        self.page = page

    def pixel(self, x, y):
        self.page.wait_for_selector(".drawing[viewBox]")
        script = """(svg, [x, y]) => {
            const pixel = new DOMPoint(100 * x, -100 * y).matrixTransform(svg.getScreenCTM());
            return [pixel.x, pixel.y];
        }"""
        return self.page.locator(".drawing").evaluate(script, [x, y])

    def click(self, *points):
        for point in points:
            self.page.mouse.click(*self.pixel(*point))

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=2)
        self.page.mouse.up()


@pytest.fixture
def plan(page):
    return Plan(page)


@pytest.fixture
def press(page):
    return lambda name: page.get_by_role("button", name=name, exact=True).last.click()


@pytest.fixture
def recording(tmp_path):
    def write(readings):
        with (tmp_path / "recording.csv").open("w") as file:
            write_recording(file, [readings], readings.signals, Clock())
        return "recording.csv"

    return write

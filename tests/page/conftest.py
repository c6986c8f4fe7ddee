import os
import re
import socket
import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect

from benchmarks._browser import CHROMIUM, chromium
from benchmarks._live import eventually
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording_writer import write_recording
from pirtrack.formats.site_file import load_site
from pirtrack.server.app import create_app
from pirtrack.server.guard import Access
from pirtrack.server.service import Service
from pirtrack.server.sources.channel import Address

PATIENCE_MS = int(os.environ.get("PAGE_PATIENCE_MS", 200_000))  # only a failing test waits this long
HTTP = httpx.Client(timeout=None, trust_env=False, headers={"Connection": "close"})
SCREENS = {
    "laptop": {"viewport": {"width": 1100, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
# The browser itself logs each request that is refused, or made to a server that has stopped.
EXPECTED = r"net::ERR_(CONNECTION_|EMPTY_RESPONSE|FAILED)|status of (400|401|409|502)|WebSocket connection to"
# What the page shows for some seconds must wait for a slow machine.
LINGER = "{ const set = setTimeout; window.setTimeout = (work, ms) => set(work, ms > 3000 ? 1000 * ms : ms); }"


@pytest.fixture(scope="module")  # while Playwright runs, no other test of this process can start an event loop
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens one more device, in India's time zone. Errors and requests to other hosts fail the test."""
    complaints = []

    def new_page(screen="laptop"):
        options = SCREENS[screen] | {"timezone_id": "Asia/Kolkata", "locale": "en-GB", "reduced_motion": "reduce"}
        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(LINGER)
        page.complaints = complaints
        page.press_button = lambda name: page.get_by_role("button", name=name, exact=True).last.click()
        page.open_view = lambda name: page.locator("nav").get_by_role("link", name=name).click()
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda to: re.match(r"http://127\.0\.0\.1:|data:", to.url) or complaints.append(to.url))
        return page

    with ExitStack() as contexts:
        yield new_page
    assert [one for one in complaints if not re.search(EXPECTED, one)] == []


@pytest.fixture
def page(new_page, request):
    """On a laptop, unless a test is parametrised with the screen."""
    return new_page(getattr(request, "param", "laptop"))


class Served:
    """A server in this process, which keeps its port when it is started again."""

    def __init__(self, folder, make_options, wrap=lambda app: app, host="127.0.0.1"):
        self.folder, self._make_options, self._wrap, self._host, self._port = folder, make_options, wrap, host, 0
        self.start()
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self):
        with ExitStack() as stack:
            options = self._make_options()
            self.service = stack.enter_context(Service(self.folder / "home.toml", self.folder / "data", **options))
            listener = stack.enter_context(socket.create_server(("127.0.0.1", self._port)))
            self._port, self.access = listener.getsockname()[1], Access(self.service.data, self._host)
            app = self._wrap(create_app(self.service, self.access))
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1))
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            eventually(lambda: server.started)
            self.stop = stack.pop_all().close

    def restart(self):
        self.stop()
        self.start()

    def get(self, path, **query):
        return self.request("GET", path, params=query).raise_for_status().json()

    def request(self, method, path, **options):
        return HTTP.request(method, f"{self.url}/api/{path}", **options)

    def address(self, label, topic=None):
        return Address("test", label, topic)

    def switch(self, label, on, kind="binary", topic=None):
        self.service.inbox.put_state(self.address(label, topic), kind, on, stale=False)

    @property
    def text(self):
        return (self.folder / "home.toml").read_text()

    @property
    def site(self):
        return load_site(self.folder / "home.toml")


@pytest.fixture
def serve(tmp_path):
    """Serves a site that is given as text. `options` makes the service's other arguments at each start."""
    with ExitStack() as stack:

        def serve(site, options=dict, **more):
            if site is not None:
                (tmp_path / "home.toml").write_text(site)
            served = Served(tmp_path, options, **more)
            stack.callback(lambda: served.stop())
            return served

        yield serve


class Plan:
    """The mouse on the floor plan, in metres."""

    def __init__(self, page):
        self.page = page

    def pixel(self, x, y):
        self.page.wait_for_selector(".drawing[viewBox]").scroll_into_view_if_needed()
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
    return page.press_button


@pytest.fixture
def recording(tmp_path):
    def write(readings):
        with (tmp_path / "recording.csv").open("w") as file:
            write_recording(file, [readings], readings.signals, Clock())
        return "recording.csv"

    return write

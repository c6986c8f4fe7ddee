"""The web page in Chromium, with 50 people on the plan and with a month of history."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Page

from benchmarks import Figure
from benchmarks._browser import CHROMIUM, chromium
from benchmarks._live import Server
from pirtrack.frames import Frame, Person
from pirtrack.server.history.retention import Retention
from pirtrack.server.history.writer import Batch, HistoryWriter

FRAME_EVERY_S = 5
CROWD = """async (count) => {
    const { server } = await import("/static/js/server.js");
    const rooms = server.site.room.map(({ name }) => name);
    clearInterval(window.crowd);
    window.crowd = setInterval(() => {
        const time = Date.now() / 1000;
        const person = (_, n) => {
            const [x, y] = [4.8 + 4.4 * Math.sin(time / 5 + n), 3.4 + 3 * Math.cos(time / 4 + 2.3 * n)];
            return { track: n + 1, x, y, room: rooms[Math.floor(x / 2)], spread: 0.4 + 0.1 * Math.sin(time + n) };
        };
        server.frame = { time, confidence: 0.9, people: Array.from({ length: count }, person) };
        server.dispatchEvent(new Event("frame"));
    }, 200);
}"""
FRAME_RATE = """async (seconds) => {
    let frames = 0;
    for (const end = performance.now() + 1000 * seconds; performance.now() < end; frames++) {
        await new Promise(requestAnimationFrame);
    }
    return frames / seconds;
}"""


def run(quick: bool) -> Iterator[Figure]:
    if CHROMIUM is None:
        print("skipped: needs chromium on PATH")
        return
    days, seconds = (2, 2) if quick else (30, 10)
    with TemporaryDirectory() as folder:
        _write_history(Path(folder) / "data", days)
        with Server(Path(folder), "flat") as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 1360, "height": 820})
            page.goto(server.url)
            page.wait_for_selector(".room")
            busy = _cpu_seconds(browser)
            for count in (2, 50):
                page.evaluate(CROWD, count)
                page.wait_for_timeout(800 * seconds)  # until the trails are whole
                before, rate, after = busy(), page.evaluate(FRAME_RATE, seconds), busy()
                yield Figure(f"frame rate with {count} people, drawn without a GPU", rate, "/s")
                yield Figure(f"browser CPU a frame with {count} people", 1000 * (after - before) / rate / seconds, "ms")
            page.evaluate("clearInterval(window.crowd)")
            page.get_by_role("link", name="History", exact=True).click()
            page.wait_for_selector(".dwell-row")
            for period, name in (("Day", "a day"), ("Month", f"{days} days")):
                yield Figure(f"showing {name}", _wait(page, page.get_by_role("button", name=period).click), "ms")
            yield Figure("a jump to its middle", _wait(page, page.get_by_role("slider").click), "ms")


def _write_history(folder: Path, days: int) -> None:
    """Three people who circle through the flat, up to now."""
    folder.mkdir(mode=0o700)
    writer, end = HistoryWriter(folder, Retention()), int(time.time()) - 60

    def person(track: int, now: int) -> Person:
        x, y = 4.8 + 4.4 * math.sin(now / 97 + track), 3.4 + 3 * math.cos(now / 61 + 2 * track)
        return Person(track, x, y, "living" if x < 4.6 else "bedroom", "sofa" if x < 2.4 and y < 1.2 else None)

    for start in range(end - days * 86400, end, 600):
        times = range(start, start + 600, FRAME_EVERY_S)
        frames = [Frame(now, tuple(person(track, now) for track in (1, 2, 3)), 0.9) for now in times]
        writer.append(Batch(start, start + 600, frames=frames))
    writer.database.close()


def _cpu_seconds(browser: Browser) -> Callable[[], float]:
    session = browser.new_browser_cdp_session()
    return lambda: sum(process["cpuTime"] for process in session.send("SystemInfo.getProcessInfo")["processInfo"])


def _wait(page: Page, action: Callable[[], None]) -> float:
    """Milliseconds from a click until the frames, which are asked for last, have arrived and been drawn."""
    page.evaluate("addEventListener('pointerdown', () => (window.began = performance.now()), { once: true })")
    with page.expect_response("**/history/frames?*") as response:
        action()
    response.value.finished()
    return page.evaluate("new Promise(requestAnimationFrame).then(() => performance.now() - window.began)")

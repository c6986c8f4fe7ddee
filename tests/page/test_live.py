"""Live, History and Sensors in a home without measurements, which claim only what is so."""

import csv
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse

from benchmarks._live import eventually
from pirtrack.formats.site_file import site_path
from pirtrack.server.clocks import MachineClocks
from pirtrack.simulation.habits import wandering
from pirtrack.simulation.world import World

both_screens = pytest.mark.parametrize("page", ["laptop", "phone"], indirect=True)
HOME = """
room = [{name = "hall", floor = 0}, {name = "den", floor = 0}, {name = "constructor", floor = "Attic"}]
door = [{joins = ["hall", "outside"]}, {joins = ["hall", "den"]}, {joins = ["hall", "constructor"]}]
sensor = [
    {id = "hall", kind = "binary", room = "hall"},
    {id = "den", kind = "binary", room = "den"},
    {id = "attic", kind = "binary", room = "constructor"},
    {id = "phone", kind = "person", name = "Ann"},
]
"""


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value.path().read_text(encoding="utf-8")


@both_screens
def test_each_room_has_its_floor_probability_reason_and_lane(page, press, serve):
    served = serve(HOME)
    page.goto(served.url)
    expect(page.locator(".headline strong")).to_have_text("Not known yet")
    expect(page.locator(".room-list h2")).to_have_text(["Floor 0", "Attic"])
    expect(page.locator(".storey-label")).to_have_text(["Floor 0", "Attic"])
    for sensor in ("hall", "den"):
        served.switch(sensor, False)
    served.switch("phone", True, "person")
    served.service.correct("constructor", 0)
    expect(page.locator("a.advice")).to_have_text("Nothing heard yet from attic")
    expect(page.locator(".badge.good")).to_have_text("Home")

    den = page.locator('[data-room="den"]')
    den.click()
    page.keyboard.type("2")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("Count corrected to 2")
    expect(den.locator("b")).to_have_text("2")
    expect(den.locator(".chance")).to_have_text(re.compile(r"9\d%"))
    box, dots = page.locator(".room").nth(1).bounding_box(), page.locator("[data-track] .dot").all()
    offsets = {(dot.bounding_box()["x"] - box["x"], dot.bounding_box()["y"] - box["y"]) for dot in dots}
    assert sum(0 < x < box["width"] and 0 < y < box["height"] for x, y in offsets) == 2

    served.switch("den", True)
    expect(den.locator(".why")).to_have_text("Motion now")
    served.switch("den", False)
    expect(den.locator(".why")).to_have_text(re.compile(r"Motion \d+ \w+ ago, and nothing next door since"))

    eventually(lambda: served.get("history/dwell")["rooms"].get("den", {}).get("occupied_seconds", 0) > 2)
    page.open_view("History")
    expect(page.locator(".dwell-row .name", has_text="den")).to_be_visible()
    expect(page.locator("[data-lane]")).to_have_text(["hall", "den", "constructor"])
    inked = "canvas => canvas.getContext('2d').getImageData(0, 1, canvas.width, 1).data.filter((_, n) => n % 4 == 3)"
    lanes = [max(lane.evaluate(f"canvas => [...({inked})(canvas)]")) for lane in page.locator(".band canvas").all()]
    assert lanes[1] == 255 > lanes[2]
    expect(page.locator(".legend")).to_contain_text("Person-time in a room")
    page.get_by_label("Work ends").fill("08:00")
    page.get_by_label("Working days").select_option("Every day")
    assert "00:00 to 24:00 on Mon, Tue, Wed, Thu, Fri, Sat, Sun" in downloaded(page, "Report")
    table = {row["room"]: row for row in csv.DictReader(downloaded(page, "As a table").splitlines())}
    assert float(table["den"]["working_hours_share"]) > 0
    press("Earlier")
    expect(page.locator(".period .advice")).to_have_text("Nothing was recorded in this period.")
    expect(page.get_by_role("link", name="Report")).to_be_hidden()

    page.open_view("Sensors")
    expect(page.locator(".sensor-card .badge").first).to_have_text("Not heard yet")
    page.get_by_label("Find").fill("garden")
    expect(page.get_by_text("No sensor or room has “garden”")).to_be_visible()
    assert page.locator("main").evaluate("main => main.scrollWidth == main.clientWidth")


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_correction_holds_over_a_restart_while_one_walks_and_one_gives_no_sign(page, press, serve):
    clock = SimpleNamespace(now=1_800_000_000.0)
    machine = MachineClocks(lambda: clock.now, lambda: clock.now)
    served = serve(site_path("ceiling").read_text(), lambda: {"machine": machine})
    world, began = World(served.site, 2, rate=25), clock.now
    world.add_person(wandering(0.4, 10))

    def watch(seconds):
        served.service.inbox.put_recorded("test", world.advance(seconds)[0], began)
        for _ in range(seconds // 2):
            clock.now += 2
            served.service.loop.step()

    watch(30)
    page.goto(served.url)
    press("Set count")
    with page.expect_response("**/api/correct"):
        press("Two")
    watch(2)
    expect(page.locator(".toast")).to_contain_text("Count corrected to 2")
    corrected = clock.now
    watch(40)
    served.restart()
    watch(40)
    page.reload()
    expect(page.locator(".headline strong")).to_have_text("2 people")
    expect(page.locator("[data-track]")).to_have_count(2)
    served.service.write_history()
    frames = [frame for frame in served.service.history.frames(corrected) if frame.confidence != 0]
    assert {len(frame.people) for frame in frames} == {2} and frames[-1].time > clock.now - 5


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_correction_that_is_not_taken_is_not_called_corrected(page, press, serve):
    page.route("**/api/correct", lambda route: route.fulfill(status=204))
    page.goto(serve(HOME).url)
    press("Set count")
    with page.expect_response("**/api/correct"):
        press("Three")
    expect(page.locator(".toast")).to_contain_text("it shows 0, not 3")


def test_views_that_are_opened_while_the_server_is_down_recover(page, serve):
    served = serve(HOME)
    served.switch("den", False)
    eventually(lambda: served.get("history/span")["start"])
    page.goto(served.url)
    for view, sign in (("History", "[data-lane]"), ("Sensors", ".sensor-card")):
        expect(page.locator(".connection")).to_have_text("Live")
        served.stop()
        page.open_view(view)
        expect(page.locator("#notices")).to_contain_text("Connection lost")
        expect(page.get_by_text("The server cannot be reached")).to_be_visible()
        served.start()
        expect(page.locator(sign).first).to_be_visible()


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_behind_a_proxy_with_a_prefix_a_login_leads_back_to_the_view(page, press, serve):
    def under_prefix(app):
        async def proxy(scope, receive, send):
            if not scope["path"].startswith("/a/b/"):
                return await PlainTextResponse("elsewhere", 404)(scope, receive, send)
            return await app(scope | {"path": scope["path"][4:], "raw_path": scope["raw_path"][4:]}, receive, send)

        return proxy

    served = serve(HOME, wrap=under_prefix, host="0.0.0.0")
    page.goto(f"{served.url}/a/b/#sensors")
    page.get_by_label("Secret").fill(served.access.secret)
    press("Log in")
    expect(page.locator(".sensor-card")).to_have_count(4)
    for view, sign in (("Live", ".room"), ("History", ".empty"), ("People", ".empty"), ("Edit site", ".tool")):
        page.open_view(view)
        expect(page.locator(sign).first).to_be_visible()
    expect(page.locator(".connection")).to_have_text("Live")
    press("Log out")
    expect(page.get_by_label("Secret")).to_be_visible()

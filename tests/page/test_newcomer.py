"""From an empty folder to a person on the plan, the history, and a restart."""

import csv
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks._live import Server, eventually
from pirtrack.formats.site_file import load_site
from pirtrack.simulation.world import World

ROOM, ZONE = "<script>alert(1)</script>", "=1+1"
CORNERS = {"s1": (0, 0), "s2": (6, 0), "s3": (6, 5), "s4": (0, 5)}


def test_from_an_empty_folder(page, plan, press, recording, tmp_path):
    words = ["home.toml", "--replay", recording(World(load_site("wall")).populate(1).advance(300)[0])]
    with Server(tmp_path, *words) as server:
        page.goto(server.url)
        trace_a_picture(page, plan, press, tmp_path)
        draw_the_wall_room(page, plan, press)
        check_the_file(load_site(tmp_path / "home.toml"))
        page.open_view("Live")
        see_someone_move(page)
        expect(page.locator(".count-row.occupied .name").first).to_have_text(ROOM)
        assert page.locator(".picture image").bounding_box()["width"] == pytest.approx(
            plan.pixel(8, 0)[0] - plan.pixel(0, 0)[0], rel=0.02
        )
        look_back(page, press, server)
        page.open_view("Live")
        expect(page.locator(".connection")).to_have_text("Live")
        assert page.complaints == []

    expect(page.locator("#notices")).to_contain_text("Connection lost")
    with Server(tmp_path, *words, "--port", server.url.rpartition(":")[2]):
        expect(page.locator("#notices")).not_to_contain_text("Connection lost")
        see_someone_move(page)


def trace_a_picture(page, plan, press, folder):
    Image.new("RGB", (400, 300), "beige").save(folder / "plan.png")
    page.locator("[type=file]").set_input_files(folder / "plan.png")
    expect(page.locator(".hint")).to_contain_text("length you know")
    plan.click((0, 0), (5, 0))
    page.get_by_label("Length in metres").fill("4")
    press("Set scale")
    expect(page.locator(".hint")).to_contain_text("Drag a rectangle")


def draw_the_wall_room(page, plan, press):
    plan.drag((0, 0), (6, 5))
    page.get_by_label("Name").fill(ROOM)
    press("Door")
    plan.click((2, 0.05))
    press("Zone")
    plan.click((0, 0), (6, 0), (6, 5), (0, 5), (0, 0))
    page.get_by_label("Name").fill(ZONE)
    for channel, corner in CORNERS.items():
        press("Sensor")
        plan.click(corner)
        page.locator(".heard button", has_text=channel).click()
    expect(page.locator(".heard .waving").first).to_be_visible()
    press("Save")
    expect(page.locator(".saving strong")).to_have_text("Saved")


def check_the_file(site):
    assert [(room.name, room.shape.bounds) for room in site.rooms] == [(ROOM, (0, 0, 6, 5))]
    assert [(door.joins, door.at) for door in site.doors] == [((ROOM, "outside"), pytest.approx((2, 0), abs=0.03))]
    assert [(zone.name, zone.shape.area) for zone in site.zones] == [(ZONE, 30)]
    assert {sensor.id: sensor.position[:2] for sensor in site.analog_rooms[ROOM]} == CORNERS
    assert [sensor.heading for sensor in site.sensors] == [40, 140, 220, 320]


def see_someone_move(page):
    places = "all => all.map(person => person.style.transform).join()"
    seen = set()
    eventually(lambda: seen.add(page.locator("[data-track]").evaluate_all(places)) or len(seen - {""}) > 4)


def look_back(page, press, server):
    eventually(lambda: server.get("history/dwell")["zones"].get(ZONE, {}).get("occupied_seconds", 0) > 4)
    page.open_view("History")
    expect(page.locator(".dwell-row .name")).to_have_text([ROOM, ZONE])
    expect(page.locator(".map image")).to_be_attached()
    start = server.get("history/span")["start"]
    hour, minute = divmod(int(start // 60 + 330) % 1440, 60)
    expect(page.locator(".when")).to_contain_text(f"{hour:02}:{minute:02}:")
    press("Play")
    see_someone_move(page)
    page.get_by_role("slider").press("End")
    expect(page.get_by_role("button", name="Play")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Tracks").click()
    with download.value.path().open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["zone"]]
    assert {(row["room"], row["zone"]) for row in rows} == {(ROOM, f"'{ZONE}")}
    assert all(re.search(r"\+05:30$", row["time"]) for row in rows)

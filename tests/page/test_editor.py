import re

import pytest
from playwright.sync_api import expect

from benchmarks._live import Server
from pirtrack.formats.site_file import load_site

SITE = """# Measured with a tape
[[room]]
name = "den"  # north
outline = [[0, 0], [4, 0], [4, 3], [0, 3]]

# The front door
[[door]]
joins = ["den", "outside"]
at = [1, 0]

# Above the lamp
[[sensor]]
id = "lamp"
kind = "binary"
room = "den"
position = [2, 1.5, 2.5]
"""


@pytest.fixture
def server(page, tmp_path):
    (tmp_path / "home.toml").write_text(SITE)
    with Server(tmp_path, "home.toml") as server:
        page.goto(f"{server.url}/#edit")
        yield server


@pytest.fixture
def save(page, press, tmp_path):
    def save():
        press("Save")
        expect(page.locator(".saving strong")).to_have_text("Saved")
        return load_site(tmp_path / "home.toml")

    return save


def test_editing_a_file_that_was_written_by_hand(page, plan, press, server, save, tmp_path):
    plan.click((3, 2.5))
    page.get_by_label("Name").fill("study")
    save()
    renamed = SITE.replace('"den"', '"study"')
    assert (tmp_path / "home.toml").read_text() == renamed
    assert [path.read_text() for path in tmp_path.glob("data/backups/*")] == [SITE]
    assert list(server.get("state")["rooms"]) == ["study"]

    plan.drag((2, 1.5), (2, -0.5))
    expect(page.locator(".saving .advice")).to_contain_text("0.50 m outside room 'study'")
    press("Undo")
    expect(page.locator(".saving .advice")).to_be_hidden()
    expect(page.locator(".saving strong")).to_have_text("Saved")

    plan.click((1, 0))
    press("Add a door contact")
    press("Zone")
    plan.drag((3, 2), (4, 3))
    page.get_by_label("Use").select_option("ignore")
    site = save()
    assert [zone.use for zone in site.zones] == ["ignore"]
    assert [(one.kind, one.leads_to) for one in site.sensors] == [("binary", None), ("contact", "outside")]

    plan.click((2, 1.5))
    page.keyboard.press("Delete")
    assert [sensor.id for sensor in save().sensors] == ["contact1"]
    press("Undo")
    assert [sensor.id for sensor in save().sensors] == ["contact1", "lamp"]
    assert "# The front door\n[[door]]" in (tmp_path / "home.toml").read_text()


def test_drawing_by_keyboard_and_without_measurements(page, press, server, save):
    page.wait_for_selector(".room")
    page.keyboard.press("r")
    for move in (["Right", "Right", "Up"], ["Right", "Right"], ["Down"] * 3, ["Left", "Left"], []):
        for arrow in move:
            page.keyboard.press(f"Shift+Arrow{arrow}")
        page.keyboard.press("Enter")
    page.keyboard.press("d")
    page.keyboard.press("Shift+ArrowUp")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Escape")
    press("Add a room without measuring")
    press("Add a door")
    page.get_by_role("combobox").last.select_option("den")
    site = save()
    assert [room.shape and room.shape.bounds for room in site.rooms] == [(0, 0, 4, 3), (4, 0, 6, 3), None]
    assert [(door.joins, door.at) for door in site.doors[1:]] == [
        (("den", "room 1"), (4, 1.1)),
        (("room 2", "den"), None),
    ]

    page.get_by_role("link", name="Live").click()
    page.locator('.count-row[data-room="room 2"]').click()
    press("Two")
    expect(page.locator('.count-row[data-room="room 2"] b')).to_have_text("2")
    box = page.locator(".room.occupied").bounding_box()
    spots = [dot.bounding_box() for dot in page.locator("[data-track] .dot").all()]
    assert len({(spot["x"], spot["y"]) for spot in spots}) == 2
    assert all(0 < spot["x"] - box["x"] < box["width"] and 0 < spot["y"] - box["y"] < box["height"] for spot in spots)
    press("Set count")
    press("Nobody")
    expect(page.locator("[data-track]")).to_have_count(0)

    page.get_by_role("link", name="lamp is unavailable").click()
    expect(page.locator(".sensor-card .advice")).to_contain_text("Nothing is arriving")


def test_planning_before_anything_is_bought(page, press, server, save):
    def with_little_effort(route):
        asked = route.request.post_data_json
        route.continue_(post_data=asked and asked | {"effort": 0.02})

    page.route("**/api/page/plan", with_little_effort)
    press("Propose sensors…")
    page.get_by_label("Analog sensors").fill("2")
    press("Propose")
    expect(page.locator(".legend")).to_contain_text("Seen by")
    press("Expected error")
    expect(page.get_by_text(re.compile(r"covered · \d\.\d\d m for 1"))).to_be_visible()
    expect(page.locator(".map image")).to_be_visible()
    assert [sensor.kind for sensor in save().sensors] == ["binary", "analog", "analog"]

"""Drawing a site, and parts that stay tied to each other."""

import pytest
from PIL import Image
from playwright.sync_api import expect

both_screens = pytest.mark.parametrize("page", ["laptop", "phone"], indirect=True)
SITE = """# Measured with a tape
[[room]]
name = "den"  # north
outline = [[0, 0], [4, 0], [4, 3], [0, 3]]
floor = 1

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
def served(page, serve):
    served = serve(SITE)
    page.goto(f"{served.url}/#edit")
    return served


@pytest.fixture
def save(page, press, served):
    def save():
        press("Save")
        expect(page.locator(".saving strong")).to_have_text("Saved")
        return served.site

    return save


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_rename_keeps_identities_and_the_rest_of_the_file(page, plan, press, served, save):
    plan.click((3, 2.5))
    fill(page, "Name", "study")
    save()
    assert served.text == SITE.replace('"den"', '"study"').replace("floor = 1\n", 'floor = 1\nuid = "den"\n')
    assert [path.read_text() for path in served.folder.glob("data/backups/*")] == [SITE]
    assert list(served.get("state")["rooms"]) == ["study"]

    fill(page, "Name", "office")
    press("Back to the site")
    press("Add a room without measuring")
    fill(page, "Name", "den")
    assert [(room.name, room.identity) for room in save().rooms] == [("office", "den"), ("den", "den 2")]
    press("Undo")
    assert [(room.name, room.identity) for room in save().rooms] == [("office", "den"), ("room 1", "den 2")]


def test_doors_follow_the_plan_and_contacts_their_doors(page, plan, press, served, save):
    plan.click((1, 0))
    press("Add a door contact")
    press("Door")
    plan.click((0, 2))
    press("Add a door contact")
    expect(page.locator(".way-out")).to_have_count(2)
    assert [one.position for one in save().sensors[1:]] == [(1, 0, 1), (0, 2, 1)]

    page.reload()
    plan.drag((0, 2), (4, 2))
    page.locator(".surface").press("-")
    page.locator(".surface").press("-")
    press("Room")
    plan.drag((4, 0), (5.5, 3))
    expect(page.locator(".toast")).to_contain_text("A door of den now leads to room 1")
    site = save()
    assert [door.joins for door in site.doors] == [("den", "outside"), ("den", "room 1")]
    assert [(one.id, one.leads_to) for one in site.sensors[1:]] == [("contact1", "outside"), ("contact2", "room 1")]

    page.locator(".surface").press("Shift+ArrowRight")
    assert save().sensors[2].leads_to == "outside"
    expect(page.locator(".actionable")).to_contain_text("Room 'room 1' has no door")
    page.locator(".surface").press("Shift+ArrowLeft")
    page.locator(".surface").press("Shift+ArrowLeft")
    expect(page.locator(".actionable").first).to_contain_text("Room 'room 1' overlaps 'den'")


@both_screens
def test_channels_are_bound_swapped_and_let_go_by_waving(page, plan, press, served, save):
    def channel(name):
        return page.locator(".heard button", has_text=name)

    served.switch("lamp", False)
    served.switch("window", False, "contact")
    for room in ("hall", "bed"):
        served.switch("", False, topic=f"{room}/motion")
    now = served.service.now
    served.service.inbox.put_samples(served.address("d2"), [now - 1, now - 0.5], [0, 1])
    for at, name in (((1, 2.5), "hall/motion"), ((3, 2.5), "bed/motion"), ((3, 0.6), "d2")):
        press("Sensor")
        plan.click(at)
        channel(name).click()
        expect(channel(name)).to_have_attribute("aria-pressed", "true")
    channel("window").click()
    expect(page.get_by_role("dialog")).to_contain_text("window is a contact")
    press("Cancel")
    before = save().sensors
    assert [one.topic for one in before] == [None, "hall/motion", "bed/motion", None]
    assert {one.kind for one in before} == {"binary"}

    served.switch("d2", False)
    served.switch("lamp", True)
    expect(page.locator(".offer")).to_contain_text("lamp lit up")
    press("Use it")
    swapped = save().sensors
    assert [(one.identity, one.position) for one in swapped[::3]] == [("d2", (2, 1.5, 2.5)), ("lamp", (3, 0.6, 2.5))]

    channel("lamp").click()
    press("Save")
    expect(page.get_by_role("dialog")).to_contain_text("sensor1 will get no more readings")
    press("Save anyway")
    expect(page.locator(".toast")).to_contain_text("Nothing has been heard yet from 1 of 4 sensors")
    assert (served.site.sensors[3].id, served.site.sensors[3].identity) == ("sensor1", "lamp")


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_home_without_measurements_gets_every_kind_of_evidence(page, press, serve):
    served = serve(None)
    page.goto(f"{served.url}/#edit")
    fill(page, "Residents", "2")
    fill(page, "Pets", "1")
    for name, use, floor in (("lounge", "sit", "ground"), ("bed", "sleep", "2")):
        press("Add a room without measuring")
        fill(page, "Name", name)
        fill(page, "Floor", floor)
        page.get_by_label("Used for").select_option(use)
        press("Add a sensor")
        fill(page, "Hold, s", "90")
        page.get_by_label("Kind").select_option("presence" if name == "bed" else "activity")
        press("Back to the site")
    press("Add a phone")
    fill(page, "Whose", "Ann")
    press("Door")
    for room in page.locator(".room").all():
        room.click()
    press("Save")
    expect(page.locator(".saving strong")).to_have_text("Saved")
    site = served.site
    assert (site.residents, site.pets, [door.joins for door in site.doors]) == (2, 1, [("lounge", "bed")])
    assert [(room.use, room.floor, room.outline) for room in site.rooms] == [
        ("sit", "ground", None),
        ("sleep", "2", None),
    ]
    found = [(one.kind, one.hold, one.name) for one in site.sensors]
    assert found == [("activity", None, None), ("presence", 90, None), ("person", None, "Ann")]


def test_drawing_by_keyboard_and_on_another_floor(page, plan, press, served, save):
    page.wait_for_selector(".room")
    page.keyboard.press("r")
    for move in (["Right", "Right", "Up"], ["Right", "Right"], ["Down"] * 3, ["Left", "Left"], []):
        for arrow in move:
            page.keyboard.press(f"Shift+Arrow{arrow}")
        page.keyboard.press("Enter")
    page.locator(".surface").press("d")
    page.keyboard.press("Shift+ArrowUp")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Escape")

    press("Add a floor")
    fill(page, "Its name or number", "2")
    plan.drag((0, 0), (4, 3))
    expect(page.locator(".room")).to_have_count(1)
    press("Sensor")
    plan.click((2, 1.5))
    site = save()
    assert [room.shape.bounds for room in site.rooms] == [(0, 0, 4, 3), (4, 0, 6, 3), (0, 0, 4, 3)]
    assert [(door.joins, door.at) for door in site.doors] == [
        (("den", "outside"), (1, 0)),
        (("den", "room 1"), (4, 1.1)),
    ]
    assert (site.rooms[2].floor, site.sensors[1].room) == ("2", "room 2")


@both_screens
def test_whatever_is_deleted_or_discarded_comes_back_with_its_comments(page, plan, press, served, save):
    plan.drag((2, 1.5), (2, -0.5))
    expect(page.locator(".saving .advice")).to_contain_text("0.50 m outside room 'den'")
    press("Discard")
    expect(page.locator(".saving .advice")).to_be_hidden()
    press("Take back")
    press("Back to the site")
    press("Show")
    expect(page.get_by_label("Id", exact=True)).to_have_value("lamp")
    press("Delete")
    assert not save().sensors
    page.open_view("Live")
    page.open_view("Edit site")
    press("Undo")
    press("Undo")
    save()
    assert served.text == SITE

    plan.click((3, 2.5))
    press("Delete")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        ["1 sensor: lamp", "1 door: den \N{EN DASH} outside"]
    )
    press("Cancel")
    fill(page, "Name", "unsaved")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert save().rooms[0].name == "unsaved"


def test_setting_the_scale_after_tracing_scales_what_was_traced(page, plan, press, served, save):
    Image.new("RGB", (40, 30)).save(served.folder / "plan.png")
    page.locator("[type=file]").set_input_files(served.folder / "plan.png")
    expect(page.locator(".hint")).to_contain_text("length you know")
    plan.click((0, 0), (4, 0))
    page.get_by_label("Scale what is drawn too").check()
    fill(page, "Length in metres", "8")
    expect(page.locator(".hint")).to_be_empty()
    site = save()
    assert site.rooms[0].shape.bounds == pytest.approx((0, 0, 8, 6), abs=0.15)
    assert site.sensors[0].position == pytest.approx((4, 3, 2.5), abs=0.1)


def test_a_lost_answer_a_hand_edit_and_another_browser(page, plan, press, served, save):
    page.route(
        "**/api/page/site",
        lambda route: (route.fetch(), route.abort()) if route.request.post_data else route.fallback(),
    )
    fill(page, "Pets", "1")
    press("Save")
    expect(page.locator(".toast")).to_contain_text("cannot be reached")
    page.unroute_all()
    fill(page, "Pets", "2")
    assert save().pets == 2

    (served.folder / "home.toml").write_text(f"name = 101\n{SITE}")
    expect(page.get_by_label("Name of the site")).to_have_value("101")
    fill(page, "Pets", "3")
    theirs = served.get("page/site") | {"picture": {"file": f"{0:016}.webp", "width": 5, "height": 5}}
    page.route("**/*.webp", lambda route: route.fulfill(body=""))
    served.request("POST", "page/site", json=theirs).raise_for_status()
    press("Save")
    press("Save mine")
    expect(page.locator(".saving strong")).to_have_text("Saved")
    assert served.text.startswith("name = 101\npets = 3\n") and served.get("page/picture")["width"] == 5


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_pinch_that_begins_on_a_sensor_only_zooms(page, plan, served):
    (x, y), far = plan.pixel(2, 1.5), plan.pixel(3, 1.5)
    touch = page.context.new_cdp_session(page)
    for kind, offsets in (("Start", [0]), ("Move", [-25]), ("Start", [-25, 40]), ("Move", [-25, 100]), ("End", [])):
        fingers = [{"x": x + offset, "y": y, "id": n} for n, offset in enumerate(offsets)]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    expect(page.get_by_label("x", exact=True)).to_have_value("2")
    assert plan.pixel(3, 1.5)[0] - plan.pixel(2, 1.5)[0] > 1.5 * (far[0] - x)


def test_a_proposal_outlasts_a_reload_and_a_new_name_and_is_its_askers(page, new_page, plan, press, served, save):
    def with_little_effort(route):
        asked = route.request.post_data_json
        route.continue_(post_data=asked and asked | {"effort": 0.01})

    page.route("**/api/page/plan", with_little_effort)
    press("Propose sensors…")
    page.get_by_label("Analog sensors").fill("1")
    page.get_by_label("Where").select_option("wall")
    press("Propose")
    expect(page.get_by_text("1 sensor for den")).to_be_visible()
    page.reload()
    plan.click((3, 2.5))
    fill(page, "Name", "hall")
    press("Back to the site")
    other = new_page("phone")
    other.goto(f"{served.url}/#edit")
    expect(other.get_by_text("1 sensor for den, asked on another device")).to_be_visible()
    press("Place them")
    expect(page.locator(".legend")).to_contain_text("Seen by")
    expect(other.locator(".saving strong")).to_have_text("Saved")
    assert [(sensor.kind, sensor.room) for sensor in save().sensors] == [("binary", "hall"), ("analog", "hall")]

    expect(other.get_by_text("Sensors (2)")).to_be_attached()  # a map of the site before would be wiped
    other.press_button("Coverage")
    expect(other.locator(".map image")).to_be_in_viewport()
    press("Expected error")
    expect(page.get_by_text(" m for 1")).to_be_visible()

"""Enrolments that the server owns, and mistakes that can be reached. Walks are handed to it as the tracker would."""

import pytest
from playwright.sync_api import expect

from benchmarks._live import eventually
from pirtrack.formats.gallery import Gallery, editing
from pirtrack.readings import Signal
from pirtrack.server.enrolment import IDLE_S
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.corridor import Corridor
from pirtrack.tracking.association.naming import Namer
from pirtrack.walk import Sighting, Walk

both_screens = pytest.mark.parametrize("page", ["laptop", "phone"], indirect=True)
SITE = """
room = [{name = "hall", outline = [[-4, -3], [4, -3], [4, 1], [-4, 1]]}]
door = [{joins = ["hall", "outside"]}]
sensor = [
    {id = "s1", kind = "analog", room = "hall", position = [0, -3, 0.8], heading = 90},
    {id = "pir", kind = "binary", room = "hall"},
]
"""


@pytest.fixture(scope="module")
def walks():
    corridor = Corridor()
    people = [corridor.pedestrian(name) for name in ("Ann", "Bo")]
    return {one.name: list(find_walks([corridor.record(corridor.careless(one, 27))[0]])) for one in people}


@pytest.fixture
def enrolled():
    """Bo needs a few walks more."""
    return {"Ann": 12, "Bo": 17}


@pytest.fixture
def home(serve, walks, enrolled, tmp_path, monkeypatch):
    with editing(tmp_path / "gallery") as gallery:
        for name, count in enrolled.items():
            gallery.add(name, walks[name][:count])
    waiting = []
    monkeypatch.setattr(Namer, "sightings", lambda _: [waiting.pop(0) for _ in range(len(waiting))])
    home = serve(SITE, lambda: {"gallery": tmp_path / "gallery"})

    def passes(walk, verdict=None):
        home.switch("pir", True)
        home.service.correct("hall", 1)  # a walk in company would be left out
        shift = home.service.now - walk.start
        signals = {id: Signal(times + shift, values) for id, (times, values) in walk.signals.items()}
        waiting.append(Sighting(Walk(walk.start + shift, walk.end + shift, signals), "s1", "hall", verdict, 0.9, None))
        eventually(lambda: home.service.write_history() or walk.key in [one["id"] for one in home.get("walks")])

    home.passes = passes
    home.counts = lambda: {name: len(own) for name, own in Gallery.load(tmp_path / "gallery").people.items()}
    return home


def enrol(home, name):
    home.request("POST", "page/people/enrolment", json={"device": "d", "name": name, "room": "hall"}).raise_for_status()


def enrolment(home):
    return home.get("page/people")["enrolment"]


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_an_enrolment_outlasts_the_page_a_restart_and_a_new_name_and_ends_once(page, press, home, walks):
    page.goto(f"{home.url}/#people")
    press("Enrol someone")
    page.keyboard.type("bo\n")
    expect(page.get_by_role("dialog")).to_contain_text("'Bo' is enrolled already")
    page.get_by_label("Name", exact=True).fill("Bo")
    press("Start")
    expect(page.locator(".enrolment")).to_contain_text("Enrolling Bo in hall")
    page.open_view("Live")
    home.passes(walks["Bo"][17])
    home.passes(max(walks["Ann"][12:], key=lambda walk: home.service.people.recogniser.evidence(walk)["Ann"]))
    eventually(lambda: enrolment(home)["left_out"])
    home.restart()

    page.goto("about:blank")
    page.goto(f"{home.url}/#people")
    expect(page.locator(".enrolment")).to_contain_text("1 walk left out: it looks like someone else")
    press("Rename Bo")
    page.keyboard.type(f"{(name := '<b>' + 'W' * 50)}\n")
    expect(page.locator(".enrolment")).to_contain_text(f"Enrolling {name}")
    rest = iter(walks["Bo"][18:])
    while (before := enrolment(home))["state"] == "running":
        home.passes(next(rest))
        eventually(lambda: enrolment(home) != before)
    expect(page.locator(".enrolment")).to_contain_text("That is enough")
    counts = home.counts()
    home.passes(next(rest))
    press("Done")
    expect(page.locator(".enrolment")).to_be_hidden()
    assert home.counts() == counts and list(counts) == ["Ann", name] and counts["Ann"] == 12
    assert page.locator("main").evaluate("main => main.scrollWidth == main.clientWidth")


@pytest.mark.parametrize("enrolled", [{"Bo": 2}])
def test_an_enrolment_follows_the_gallery_and_never_brings_anyone_back(home, walks, tmp_path):
    enrol(home, "Bo")
    with editing(tmp_path / "gallery") as gallery:  # as `pirtrack gallery rename` does
        gallery.rename("Bo", "Bodil")
    home.passes(walks["Bo"][17])
    eventually(lambda: home.counts() == {"Bodil": 3})
    home.request("POST", "forget", json={"name": "Bodil"}).raise_for_status()
    home.passes(walks["Bo"][18])
    assert enrolment(home) is None and not (tmp_path / "data" / "enrolment.json").exists()

    enrol(home, "Cy")
    home.service.inbox.clock.skip(IDLE_S + 1)
    home.passes(walks["Bo"][19])
    eventually(lambda: enrolment(home)["state"] == "idle")
    assert home.counts() == {}


@both_screens
@pytest.mark.parametrize("enrolled", [{"Ann": 5, "Bo": 4}])
def test_any_walk_can_be_relabelled_a_verdict_denied_and_people_merged(page, press, home, walks, monkeypatch):
    monkeypatch.setattr("pirtrack.server.page.people_routes.WALKS_A_PAGE", 4)
    home.switch("pir", True)
    home.service.correct("hall", 1)
    page.goto(home.url)
    expect(page.locator('[data-room="hall"] b')).to_have_text("1")
    press("Set count")
    press("Ann")
    expect(page.locator(".toast")).to_contain_text("That is Ann")
    home.passes(walks["Bo"][20], "Ann")
    page.open_view("People")
    press("Not them")
    expect(page.locator(".verdict")).to_be_hidden()
    assert home.get("walks")[0]["name"] is None
    eventually(lambda: [person.name for person in home.service.frame.people] == [None])

    page.get_by_role("link", name="Walks").first.click()
    expect(page.get_by_text("1 of 2")).to_be_visible()
    overtaken = []  # the view must go on following the server after a click has overtaken its regular request
    page.route("**/api/page/people", lambda route: overtaken.append(route), times=1)
    eventually(lambda: page.wait_for_timeout(100) or overtaken)
    press("Earlier walks")
    expect(page.get_by_text("2 of 2")).to_be_visible()
    overtaken[0].continue_()
    oldest = page.locator(f'[data-walk="{walks["Ann"][0].key}"]')
    oldest.get_by_role("button", name="Ann").click()
    expect(page.locator("[data-walk]")).to_have_count(4)
    press("Take back")
    eventually(lambda: home.counts()["Ann"] == 5)
    oldest.get_by_role("button", name="Bo").click()
    expect(oldest).to_be_hidden()
    assert home.counts() == {"Ann": 4, "Bo": 5}

    press("Merge Ann into someone")
    press("Merge")
    expect(page.locator(".avatar")).to_have_text(["B"])
    press("Take back")
    expect(page.locator(".avatar")).to_have_text(["B", "A"])
    press("Forget Ann")
    press("Forget")
    expect(page.locator(".avatar")).to_have_text(["B"])
    assert home.counts() == {"Bo": 5}

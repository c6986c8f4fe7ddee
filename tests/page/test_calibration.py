import re
import sys

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from benchmarks._live import Server, eventually
from pirtrack.errors import InputError
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.server.app import create_app
from pirtrack.server.page.calibration import Walks, course_of, fit
from pirtrack.server.service import Service
from pirtrack.server.sources.feeds import Simulation
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.world import World

WALKED_S = 170
QUICK_FIT = """
# A real fit takes minutes, and has its own tests. This stands in for it, in the server and the process it starts.
import sys
from types import SimpleNamespace

def calibrate(site, walks, progress):
    ((readings, truth),) = walks
    assert readings.start < truth[0].time < truth[-1].time < readings.end
    progress(0.5)
    model = SimpleNamespace(save=lambda path: path.write_text("fitted"))
    return SimpleNamespace(model=model, error_before=0.4, error_after=0.2, findings=["s1 and s2 seem swapped"])

def load_model(path):
    assert path.read_text() == "fitted"
    return SimpleNamespace(estimators=lambda site, people: {})

sys.modules["pirtrack.calibration.fit"] = SimpleNamespace(calibrate=calibrate)
sys.modules["pirtrack.methods"] = SimpleNamespace(load_model=load_model)
"""


def follow_the_guide(site, folder):
    """A simulated person walks as the page asks and taps on arriving, with one pause."""
    world, walks = World(site), Walks(folder)
    with walks.changing(site, "room") as walk:
        course = course_of(site, "room", walk.spots)
        walker = world.add_person(start=Spot("room", *walk.spots[walk.ahead[0]]))
        walker.bendiness = 0
        for until in (WALKED_S / 2, WALKED_S):
            walker.wait(20)
            walk.pause(course)
            while walk.seconds < until:
                walker.go_to(Spot("room", *walk.spots[walk.ahead[0]]))
                walk.arrive(course, walker.time)
    readings, _ = world.advance(walker.time + 5)
    ((_, truth),) = walks.recorded(site, lambda *_: [readings])
    assert sum(not frame.people for frame in truth) == 1


def test_walking_fitting_and_switching_over(page, press, tmp_path):
    (tmp_path / "data").mkdir(mode=0o700)
    follow_the_guide(load_site("wall"), tmp_path / "data" / "calibration")
    page.set_viewport_size({"width": 390, "height": 800})
    (tmp_path / "sitecustomize.py").write_text(QUICK_FIT)
    with Server(tmp_path, "wall", env={"PYTHONPATH": str(tmp_path)}) as server:
        page.goto(f"{server.url}/#calibrate")
        expect(page.get_by_text(re.compile(r"2:5\d of 10:00 · \d\d% of the floor"))).to_be_visible()
        spot = page.locator(".spot.next").text_content()
        press(f"I am on spot {spot}")
        expect(page.locator(".spot.next")).not_to_have_text(spot)
        press("Pause")
        expect(page.get_by_role("button", name=f"I am on spot {spot}: start")).to_be_visible()

        press("Fit to the walk")
        expect(page.locator(".figure")).to_have_text(["0.40 m", "0.20 m"])
        expect(page.get_by_text("S1 and s2 seem swapped")).to_be_visible()
        assert not server.get("status")["model"]
        press("Switch over")
        expect(page.get_by_text("Calibration in use")).to_be_visible()
        assert server.get("status")["model"]
        press("Stop using it")
        expect(page.get_by_text("Calibration in use")).to_be_hidden()


def test_taps_meet_the_signals_in_the_history_and_a_short_walk_is_refused(tmp_path, monkeypatch):
    with Service("ceiling", tmp_path, Simulation(), speed=3) as service:
        client = TestClient(create_app(service), "http://localhost/api/page/")

        def tap():
            spot = client.get("calibration/walk", params={"room": "room"}).json()["ahead"][0]
            step = {"room": "room", "action": "arrive", "spot": spot}
            return client.post("calibration/walk", json=step).json()["seconds"]

        walked = eventually(tap)
        assert "needs 120 s of walking" in client.post("calibration/fit").json()["detail"]
        monkeypatch.setattr("pirtrack.server.page.calibration_routes.SHORTEST_WALK_S", 0)
        tapped = service.now
        eventually(lambda: service.inbox.until > tapped)
        client.post("calibration/fit").raise_for_status()
        # What the real fit refuses comes back from its process.
        assert "120 s" in eventually(lambda: client.get("calibration").json()["fit"].get("error"))
    (path,) = tmp_path.glob("calibration/*.csv")
    readings = read_recording(path).whole()
    assert len(readings.signals) == 4 and readings.end - readings.start > walked


def test_without_torch_the_page_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with Service("ceiling", tmp_path) as service:
        state = TestClient(create_app(service), "http://localhost").get("/api/page/calibration").json()
    assert "pip install '.[train]'" in state["lacking"]
    monkeypatch.setitem(sys.modules, "pirtrack.calibration.fit", None)
    with pytest.raises(InputError, match=r"\[train\] extra"):
        fit(service.site, [], tmp_path / "model", print)

"""The walk and the fit belong to the server, and each step has a way back."""

import re
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from benchmarks._live import eventually
from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile, layout_of
from pirtrack.formats.site_file import load_site
from pirtrack.server.page import fitting
from pirtrack.server.page.calibration_walks import Walks, course_of
from pirtrack.server.sources.feeds import Simulation
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.world import World

SITE = """
room = [
    {name = "den", outline = [[0, 0], [4, 0], [4, 3], [0, 3]]},
    {name = "bent", outline = [[4, 0], [9, 0], [9, 2], [6, 2], [6, 5], [4, 5]]},
    {name = "hall", outline = [[0, 3], [4, 3], [4, 5], [0, 5]]},
]
sensor = [
    {id = "a", kind = "analog", room = "den", position = [2, 1.5, 2.5], radius = 2.5},
    {id = "b", kind = "analog", room = "bent", position = [5, 1, 2.5], radius = 4},
    {id = "c", kind = "analog", room = "hall", position = [2, 5, 1], heading = 270},
    {id = "d", kind = "binary", room = "hall"},
]
"""


def quick_fit(folder, request, progress):
    """A real fit takes minutes, and has its own tests. This one lasts until a file appears."""

    def calibrate(site, walks, progress):
        ((readings, truth),) = walks
        assert readings.start < truth[0].time < truth[-1].time < readings.end
        assert sum(not frame.people for frame in truth) == 1
        eventually((folder / "finish").exists)
        model = ModelFile("stand-in", layout_of(site), {}, {})
        return SimpleNamespace(model=model, error_before=0.4, error_after=0.2, findings=["a seems weak"])

    sys.modules["pirtrack.calibration.fit"] = SimpleNamespace(calibrate=calibrate)
    return fitting.fit(folder, request, progress)


def follow_the_guide(site, folder):
    """A simulated person walks as the page asks and taps on arriving, with one pause."""
    world, walks = World(site, rate=10), Walks(folder)
    with walks.changing(site, "den") as walk:
        course = course_of(site, "den", walk.spots)
        walker = world.add_person(start=Spot("den", *walk.spots[walk.ahead[0]]))
        for until in (60, 125):
            walker.wait(20)
            walk.pause(course)
            while walk.seconds < until:
                walker.go_to(Spot("den", *walk.spots[walk.ahead[0]]))
                walk.arrive(course, walker.time)
    readings, _ = world.advance(walker.time + 6)
    walks.keep_signals(lambda *_: [readings], readings.end)


def test_a_fit_outlasts_a_restart_and_no_tap_loses_it(page, plan, press, serve, tmp_path, monkeypatch):
    def model_for(site, path):
        ModelFile.load(path).check_site(site)
        return SimpleNamespace(estimators=lambda site, people: {})

    monkeypatch.setattr(fitting, "fit", quick_fit)
    monkeypatch.setattr(fitting, "lacking", lambda: None)
    monkeypatch.setattr("pirtrack.server.service._model_for", model_for)
    (tmp_path / "home.toml").write_text(SITE)
    (tmp_path / "data").mkdir(mode=0o700)
    follow_the_guide(load_site(tmp_path / "home.toml"), tmp_path / "data" / "calibration")
    served = serve(SITE)
    page.goto(f"{served.url}/#calibrate")
    expect(page.get_by_text("A walk would not count now: a is unavailable")).to_be_visible()
    expect(page.locator(".large")).to_be_disabled()
    press("Start again")
    press("Go back to it")
    expect(walked := page.get_by_text(re.compile(r"2:\d\d of 10:00 · \d+% of the floor"))).to_be_visible()
    press("Fit to the walk")
    expect(page.get_by_text("This takes some minutes")).to_be_visible()
    served.restart()
    expect(page.get_by_text("the fit has begun again")).to_be_visible()
    (tmp_path / "data" / "calibration" / "finish").touch()
    press("Discard")
    press("Show it")
    expect(page.locator(".figure")).to_have_text(["0.40 m", "0.20 m"])
    assert not served.get("status")["model"]
    for label, in_use in (("Switch over", True), ("Stop using it", False), ("Use that", True)):
        press(label)
        expect(page.get_by_text("Calibration in use")).to_be_visible(visible=in_use)
        assert served.get("status")["model"] == in_use

    page.open_view("Edit site")
    page.wait_for_selector(".tool")
    plan.click((2, 1.5))
    page.get_by_label("x", exact=True).fill("2.05")
    press("Save")
    effects = page.get_by_role("dialog").get_by_role("listitem")
    expect(effects).to_contain_text(["The calibration will no longer fit", "The calibration walk in den is kept"])
    press("Save anyway")
    expect(page.locator(".saving strong")).to_have_text("Saved")
    page.open_view("Calibrate")
    press("Only the plan changed")
    expect(page.get_by_text("have moved since")).to_be_hidden()
    expect(walked).to_be_visible()
    expect(page.get_by_text("It no longer fits")).to_be_visible()


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_a_second_device_follows_the_walk_whose_signals_are_kept(page, new_page, press, serve, monkeypatch):
    monkeypatch.setattr("pirtrack.server.page.calibration.KEEP_SIGNALS_EVERY_S", 0.3)
    monkeypatch.setattr("pirtrack.server.page.calibration_walks.MARGIN_S", 0.2)
    monkeypatch.setattr("pirtrack.server.page.guided_walk.FASTEST_M_S", 1e9)
    monkeypatch.setattr("pirtrack.server.page.guided_walk.TURN_S", 1e9)
    served = serve(SITE, lambda: {"feed": Simulation(populate=lambda world: None)})
    page.goto(f"{served.url}/#calibrate")
    expect(page.get_by_label("Room").last.get_by_role("option")).to_have_text(["den", "bent"])
    page.locator("select").select_option("bent")
    expect(page.locator("details li").nth(1)).to_have_text("0.6 m from the right wall, 0.4 m from the top wall.")
    for _ in range(2):
        spot = page.locator(".spot.next").text_content()
        page.locator(".large").click()
        expect(page.locator(".spot.next")).not_to_have_text(spot)

    laptop = new_page()
    laptop.goto(f"{served.url}/#calibrate")
    expect(laptop.locator(".spot.next")).to_have_text(page.locator(".spot.next").text_content())
    press("It's blocked")
    laptop.press_button("Open it")
    expect(page.locator(".route.blocked")).to_have_count(0)
    assert eventually(lambda: list(served.folder.glob("data/calibration/*.csv")))[0].read_text().startswith("time,b\n")
    press("Start again")
    for _ in range(2):
        expect(page.get_by_text("is put aside.")).to_be_visible()
        spot = page.locator(".spot.next").text_content()
        page.locator(".large").click()
        expect(page.locator(".spot.next")).not_to_have_text(spot)
    press("Start again")
    expect(page.get_by_role("dialog")).to_contain_text("put aside earlier would be lost")
    assert "needs 120 s of walking" in served.request("POST", "page/calibration/fit").json()["detail"]


def test_without_torch_the_page_says_what_to_install(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    served = serve(SITE)
    assert "pip install '.[train]'" in served.get("page/calibration")["lacking"]
    monkeypatch.setitem(sys.modules, "pirtrack.calibration.fit", None)
    with pytest.raises(InputError, match=r"\[train\] extra"):
        fitting.fit(served.folder, {"site": served.site, "outings": []}, print)

import math
import re
import signal
import subprocess
import sys

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks._live import eventually
from pirtrack.evaluation.enrolment import review_of
from pirtrack.formats.site_file import load_site, site_path
from pirtrack.identity.recogniser import Recogniser
from pirtrack.server.demo_people import RESIDENTS, enrolled, populate
from pirtrack.server.sources.feeds import Simulation


@pytest.fixture
def demo(tmp_path):
    command = [sys.executable, "-m", "pirtrack", "demo", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0 and not list(tmp_path.iterdir())


def test_a_visitor_steers_someone_and_looks_round_on_a_phone(page, plan, press, demo):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(demo)
    expect(page.locator("[data-truth]").first).to_be_attached()
    plan.click((1, 5.5))
    guest, goal = page.locator(".steered"), plan.pixel(1, 5.5)
    eventually(lambda: math.dist(goal, [guest.bounding_box()[axis] for axis in "xy"]) < 3)
    press("True positions")
    expect(guest).to_be_hidden()
    expect(page.locator(".view").first).to_be_hidden()
    press("Coverage")
    expect(page.locator(".view").first).to_be_visible()

    shown = {
        "History": ".dwell-row",
        "Sensors": ".signs dd",
        "People": ".avatar",
        "Calibrate": ".spot",
        "Edit site": ".tool",
    }
    for view, selector in shown.items():
        page.open_view(view)
        expect(page.locator(selector).first).to_be_visible()
        assert page.locator("main").evaluate("main => main.scrollWidth") == 360, view
    assert httpx.get(f"{demo}/api/status", trust_env=False).json()["simulated"]


def test_the_residents_are_told_apart():
    reviews = review_of(Recogniser(enrolled(load_site("house"), seed=0)))
    assert {name: review.ready for name, review in reviews.items()} == dict.fromkeys(RESIDENTS, True)


def test_a_guest_does_the_walking_for_an_enrolment(page, press, serve):
    served = serve(site_path("house").read_text(), lambda: {"feed": Simulation(0, populate), "speed": 10})
    with served.service.feed.steering() as world:
        world.people.clear()
    page.goto(f"{served.url}/#people")
    press("Enrol someone")
    page.keyboard.type("Cy\n")
    expect(page.locator(".avatar")).to_have_text("C")


def test_the_picture_form_prints_a_simulated_score(pirtrack, tmp_path):
    printed = pirtrack("demo", "ceiling", "--picture", "demo.png").stdout
    assert "simulated" in printed and 0 < float(re.search(r"mean error +(\S+) m", printed)[1]) < 1.5
    with Image.open(tmp_path / "demo.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 50


def test_an_unknown_example_is_answered_with_the_nearest(pirtrack):
    assert "did you mean 'flat'" in pirtrack("demo", "flatt", fails=True).stderr

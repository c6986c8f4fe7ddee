from playwright.sync_api import expect

from benchmarks._live import Server
from pirtrack.formats.gallery import Gallery, editing
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.corridor import Corridor

SITE = """
room = [{name = "hall", outline = [[-4, -3], [4, -3], [4, 1], [-4, 1]]}]
sensor = [{id = "s1", kind = "analog", room = "hall", position = [0, -3, 0.8], heading = 90}]
"""


def test_enrolling_naming_and_forgetting(page, press, recording, tmp_path):
    corridor, gallery = Corridor(), tmp_path / "people.gallery"
    ann = corridor.pedestrian("Ann")
    with editing(gallery) as enrolled:
        enrolled.add("Ann", list(find_walks([corridor.record(corridor.careless(ann, 17))[0]])))
    replay = recording(corridor.record(corridor.careless(ann, 100))[0])
    (tmp_path / "home.toml").write_text(SITE)
    with Server(tmp_path, "home.toml", "--replay", replay, "--speed", 8, "--gallery", gallery) as server:
        page.goto(f"{server.url}/#people")
        cards = page.locator(".card", has=page.locator(".avatar"))
        expect(cards).to_contain_text("Needs 3 more")
        press("Add walks")
        press("Start")
        expect(page.locator(".enrolment")).to_contain_text("That is enough")
        expect(cards).to_contain_text("Ready")
        assert len(Gallery.load(gallery).people["Ann"]) >= 20
        press("Done")

        page.get_by_role("button", name="Someone else…").first.click()
        page.get_by_label("Name", exact=True).fill("Bo")
        press("Name it")
        press("Rename Bo")
        page.get_by_label("Name", exact=True).fill("<b>Bo</b>")
        press("Rename")
        expect(cards.last).to_contain_text("<b>Bo</b>1 walk")
        press("Forget Ann")
        press("Forget")
        expect(cards).to_have_count(1)
        assert {name: len(walks) for name, walks in Gallery.load(gallery).people.items()} == {"<b>Bo</b>": 1}

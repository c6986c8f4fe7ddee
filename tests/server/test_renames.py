"""Rooms, zones and sensors keep their past under a new name."""

import tomllib

import pytest

from pirtrack.server.home_assistant.entities import Entities
from pirtrack.server.identities import Identities
from pirtrack.server.page.calibration_walks import Walks
from pirtrack.site import Site

FLAT = """
room = [{name = "hall"}, {name = "den"}, {name = "loft", outline = [[0, 0], [2, 0], [2, 2]]}]
door = [{joins = ["hall", "den"]}, {joins = ["hall", "loft"]}]
sensor = [{id = "p1", kind = "binary", room = "hall"}, {id = "den_pir", kind = "binary", room = "den"}]
"""


def identities_after(*texts):
    identities = Identities()
    for text in (FLAT, *texts):
        identities = identities.following(Site.model_validate(tomllib.loads(text)))
    site = identities.site()
    return {room.name: room.identity for room in site.rooms} | {each.id: each.identity for each in site.sensors}


def changed(*pairs, text=FLAT):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        text = text.replace(old, new)
    return text


SNUG = changed('"den"', '"snug"')
WITHOUT_DEN = changed('{name = "den"}, ', "", '{joins = ["hall", "den"]}, ', "", 'room = "den"', 'room = "hall"')


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([SNUG], {"snug": "den"}),
        ([changed("den", "snug")], {"snug": "den", "snug_pir": "den_pir"}),
        ([changed('"loft"', '"attic"', '"p1"', '"p2"')], {"attic": "loft", "p2": "p1"}),
        ([SNUG, SNUG, changed('"den"', '"lair"')], {"lair": "den"}),
        ([SNUG, FLAT], {"den": "den"}),
        ([SNUG, WITHOUT_DEN, SNUG], {"snug": "den"}),
        # The editor knows only the file, and so not the name before the last.
        ([SNUG, changed('"den"', '"lair"', 'name = "lair"', 'name = "lair", uid = "snug"')], {"lair": "den"}),
        ([SNUG, changed("room = [", 'room = [{name = "den"}, ', text=SNUG)], {"snug": "den", "den": "den 2"}),
        ([changed("den_pir", "p9", '"den"', '"shed"')], {"shed": "shed", "p9": "p9"}),
        ([changed('name = "snug"', 'name = "snug", uid = "new"', text=SNUG)], {"snug": "new"}),
        (
            [
                changed(
                    'name = "hall"',
                    'name = "x", uid = "hall"',
                    'name = "den"',
                    'name = "hall", uid = "den"',
                    '"x"',
                    '"den"',
                )
            ],
            {"den": "hall", "hall": "den"},
        ),
    ],
)
def test_a_part_is_known_again_and_a_new_one_is_not_taken_for_it(texts, expected):
    assert identities_after(*texts).items() >= expected.items()


@pytest.mark.parametrize("running", [True, False])
def test_everything_follows_names_that_are_changed_by_hand(released, running):
    service = released.start()
    released.stay("kitchen", 240, "cooker")
    dwell, entities = service.history.dwell(0, 2e9), Entities(service.site, []).by_key.keys()
    walked = Walks(service.data / "calibration").of(service.site)["den"].seconds
    names = {"den": "study", "kitchen": "galley", "corridor": "hall", "desk": "table", "a1": "b1", "s1": "wall"}
    text = changed(*(f'"{name}"' for pair in names.items() for name in pair), text=released.site.read_text())
    if not running:
        released.stop()
    released.edit(released.site.read_text(), text)
    service = service if running else released.start()

    assert released.site.read_text() == text and released.rooms == ["galley"]
    assert Walks(service.data / "calibration").of(service.site)["study"].seconds == walked > 0
    assert service.calibrated and service.people.recogniser.sensors == {"wall"} and not service.problems()
    assert Entities(service.site, []).by_key.keys() == entities and service.history.site() == service.site
    assert {(each.sensor, each.room, *each.walk.signals) for each in service.people.walks()} == {
        ("wall", "hall", "wall")
    }
    assert {sensor for each in service.history.readings() for sensor in each.signals} == {"b1", "a2", "wall"}
    released.say("cooker", True)
    released.wait(100)
    service.write_history()
    after = service.history.dwell(0, 2e9)
    assert after["zones"] == {"table": dwell["zones"]["desk"]} and after["rooms"]["study"] == dwell["rooms"]["den"]
    assert after["rooms"].keys() == {"study", "galley", "hall"}
    assert after["rooms"]["galley"]["occupied_seconds"] > dwell["rooms"]["kitchen"]["occupied_seconds"] + 90


def test_a_new_room_with_an_old_name_has_a_past_of_its_own(machine):
    machine.start()
    machine.stay("kitchen", 240)
    machine.edit('{name = "kitchen"}', '{name = "kitchen", uid = "annex"}')
    machine.stay("kitchen", 120)
    assert machine.dwell() == pytest.approx({"kitchen (removed)": 240, "kitchen": 120}, abs=15)


@pytest.mark.parametrize("lost", ["site.json", "history.sqlite"])
def test_a_rename_outlives_damage_to_either_file_that_knows_of_it(machine, lost):
    machine.start()
    machine.stay("kitchen", 240)
    machine.edit('"kitchen"', '"galley"')
    machine.stop()
    (machine.data / lost).write_bytes(b"junk")
    assert machine.start().site.room_named["galley"].identity == "kitchen"
    machine.stay("galley", 120)
    assert machine.dwell() == pytest.approx({"galley": 360 if lost == "site.json" else 120}, abs=15)

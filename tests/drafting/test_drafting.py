from itertools import pairwise

import numpy as np
import pytest

from pirtrack.drafting.draft import draft_site
from pirtrack.errors import InputError
from pirtrack.formats.sensor_names import kind_of, room_of, site_kind, use_of
from pirtrack.readings import Event, Readings

DOORS = {frozenset(pair.split()) for pair in ("hall living", "hall bath", "hall bedroom", "living kitchen")}


def wanderer(seed):
    """Firings of someone who crosses the hall in a moment, and fidgets for minutes in the other rooms."""
    random, room, time = np.random.default_rng(seed), "hall", 0.0
    while time < 40_000:
        leaves = time + (random.uniform(1, 3) if room == "hall" else random.exponential(200))
        for start in [time, *np.arange(time + 5, leaves - 5, random.uniform(8, 40)), max(time, leaves - 2)]:
            yield Event(start, f"binary_sensor.{room}_motion", True)
            yield Event(start + 3, f"binary_sensor.{room}_motion", False)
        room, time = random.choice(sorted(other for door in DOORS if room in door for other in door - {room})), leaves


def drafted(*events):
    return draft_site([Readings(events=sorted(events, key=lambda event: event.time))])


@pytest.mark.parametrize("people", [1, 2, 3])
def test_the_planted_doors_are_found_and_no_others(people):
    site = drafted(*(event for seed in range(people) for event in wanderer(seed))).site
    assert {frozenset(door.joins) for door in site.doors} == DOORS | {frozenset(("hall", "outside"))}


def test_rooms_are_not_joined_across_a_hall_whose_sensor_misses_most():
    events, random = [*wanderer(0)], np.random.default_rng(0)
    missed = {minute for minute in range(1000) if random.random() < 0.7}
    site = drafted(*(each for each in events if not ("hall" in each.sensor and each.time // 60 in missed))).site
    assert {frozenset(door.joins) for door in site.doors} == DOORS | {frozenset(("hall", "outside"))}


def firing(time, name, seconds=2):
    return [Event(time, f"binary_sensor.{name}", True), Event(time + seconds, f"binary_sensor.{name}", False)]


def doors_of(draft):
    return {" ".join(sorted(door.joins)) for door in draft.site.doors}


def working_days(days=8):
    """From `a` through `b` to `c` and out, and back in the evening. `a` is stirred in, day and night."""
    for day in range(days):
        leaves, returns = 86_400 * day + 30_000 + 700 * day, 86_400 * day + 60_000 + 300 * day
        for step, room in enumerate("abc"):
            yield from firing(leaves + 20 * step, f"room_{room}_motion")
            yield from firing(returns - 20 * step, f"room_{room}_motion")
        for time in (leaves - 9000, leaves - 4000, returns + 4000, returns + 9000):
            yield from firing(time, "room_a_motion")


def test_slow_steps_are_doors_and_the_way_out_needs_no_name_or_contact():
    assert doors_of(drafted(*working_days())) == {"room a room b", "room b room c", "outside room c"}


def test_a_contact_is_an_outer_door_if_the_home_falls_silent_after_it():
    events = [*working_days()]
    events += [each for event in events if "room_c" in event.sensor and event.on for each in firing(event.time, "door")]
    contact = drafted(*events).site.sensors[-1]
    assert (contact.kind, contact.room, contact.leads_to) == ("contact", "room c", "outside")


def test_triggers_with_no_off_show_doors_too():
    assert doors_of(drafted(*(event for event in wanderer(0) if event.on))) >= {"bath hall", "kitchen living"}


def test_appliances_mats_inner_doors_and_phones_are_placed():
    events = [*wanderer(0)]
    arrivals = [b for a, b in pairwise(event for event in events if event.on) if a.sensor != b.sensor]
    for room, name in (("kitchen", "fridge_door"), ("bedroom", "bed_occupancy"), ("bath", "bath_door")):
        events += [each for event in arrivals if room in event.sensor for each in firing(event.time + 1, name)]
    events += [Event(5, "media_player.living_tv", True), Event(5, "person.mary_ann", True)]
    found = {
        sensor.id.split(".")[1]: (sensor.kind, sensor.name or sensor.room, sensor.leads_to)
        for sensor in drafted(*events).site.sensors
        if sensor.kind != "binary"
    }
    assert found == {
        "fridge_door": ("activity", "kitchen", None),
        "bed_occupancy": ("presence", "bedroom", None),
        "bath_door": ("contact", "bath", "hall"),
        "living_tv": ("activity", "living", None),
        "mary_ann": ("person", "Mary Ann", None),
    }


def test_a_device_is_one_room_and_is_named_if_its_place_is_unknown():
    names = ["fp2_a1b2_pir", "fp2_a1b2_mmwave", "fp2_a1b2_occupancy", "lumi_aq2_motion", "garden_motion"]
    draft = drafted(*(event for name in names for event in firing(0, name)))
    assert [(sensor.kind, sensor.room) for sensor in draft.site.sensors] == [
        ("presence", "fp2 a1b2"),
        ("binary", "fp2 a1b2"),
        ("binary", "lumi aq2"),
    ]
    assert "fp2 a1b2, lumi aq2" in draft.doubts[0]


def test_one_sensor_that_never_fired_is_a_site():
    assert doors_of(drafted(Event(0, "binary_sensor.den_motion", False))) == {"den outside"}


@pytest.mark.parametrize(
    ("room", "use"),
    [("bed1", "sleep"), ("Master bathroom", "wash"), ("Küche", "cook"), ("landing", "pass"), ("x", None)],
)
def test_uses_from_names(room, use):
    assert use_of(room) == use


@pytest.mark.parametrize(
    ("sensor", "kind"),
    [("study_presence", "presence"), ("sofa_motion", "binary"), ("shower_pir", "binary"), ("bed_light", "other")],
)
def test_kinds_from_names(sensor, kind):
    assert site_kind(f"binary_sensor.{sensor}") == kind


def test_an_outer_door_is_put_beside_the_room_that_fires_with_it():
    draft = drafted(
        Event(0, "binary_sensor.back_door", True),
        Event(2, "binary_sensor.kitchen_motion", True),
        Event(9, "binary_sensor.kitchen_motion", False),
        Event(60, "binary_sensor.hall_motion", True),
        Event(61, "light.hall", True),
    )
    assert [door.joins for door in draft.site.doors] == [("hall", "kitchen"), ("kitchen", "outside")]
    assert "guess" in draft.reasons[0]
    assert [(sensor.kind, sensor.room) for sensor in draft.site.sensors][-1] == ("contact", "kitchen")
    assert "light.hall" in draft.doubts[-1]


def test_names_stay_text():
    name = 'a"\n[[room]] motion'
    assert [sensor.id for sensor in drafted(Event(0, name, True), Event(99, "b pir", True)).site.sensors] == [
        name,
        "b pir",
    ]


def test_a_recording_with_no_motion_is_refused():
    with pytest.raises(InputError, match="no on/off motion sensors"):
        drafted(Event(0, "light.hall", True))


@pytest.mark.parametrize(
    ("sensor", "room"),
    [
        ("binary_sensor.living_room_motion_sensor_occupancy", "living room"),
        ("binary_sensor.bedroom_2_ceiling_motion_3", "bedroom 2"),
        ("binary_sensor.hue_motion_sensor_1_kitchen", "kitchen"),
        ("KitchenMotion", "kitchen"),
        ("binary_sensor.front_door_motion", "front door"),
        ("binary_sensor.motion_sensor_3", None),
        ("binary_sensor.lumi_aq2_motion", None),
        ("binary_sensor.0x00158d0001a2b3c4_occupancy", None),
        ("binary_sensor.bed1_motion", "bed1"),
        ("M22", None),
    ],
)
def test_rooms_from_names(sensor, room):
    assert (kind_of(sensor), room_of(sensor)) == ("motion", room)


@pytest.mark.parametrize("sensor", ["binary_sensor.hall_motion_battery_low", "automation.hall_motion", "I04"])
def test_what_is_not_motion(sensor):
    assert kind_of(sensor) == "other"

import numpy as np
import pytest

from pirtrack.drafting.draft import draft_site
from pirtrack.errors import InputError
from pirtrack.formats.sensor_names import kind_of, room_of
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


def test_an_outer_door_is_put_beside_the_room_that_fires_with_it():
    draft = drafted(
        Event(0, "binary_sensor.back_door", True),
        Event(2, "binary_sensor.kitchen_motion", True),
        Event(9, "binary_sensor.kitchen_motion", False),
        Event(60, "binary_sensor.hall_motion", True),
        Event(61, "light.hall", True),
    )
    assert [door.joins for door in draft.site.doors] == [("kitchen", "outside")]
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
        ("binary_sensor.motion_sensor_3", "motion_sensor_3"),
        ("M22", "M22"),
    ],
)
def test_rooms_from_names(sensor, room):
    assert (kind_of(sensor), room_of(sensor)) == ("motion", room)


@pytest.mark.parametrize("sensor", ["binary_sensor.hall_motion_battery_low", "automation.hall_motion", "I04"])
def test_what_is_not_motion(sensor):
    assert kind_of(sensor) == "other"

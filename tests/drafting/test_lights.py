from pirtrack.drafting.lights import compare_lights
from pirtrack.progress import unwatched
from pirtrack.readings import Event
from pirtrack.site import Site

HOLD_S, HOURS = 10, 6
VISIT = {"bed": [0, 1208], "hall": [4, 1204], "den": [8, 30, 600, 1180, 1200]}
"""Each hour someone goes from the bed to the den, keeps still twice for over nine minutes, and goes back."""


def lights(*more_sensors, more_events=(), until=3600 * HOURS, visit=VISIT):
    site = Site(
        residents=1,
        room=[{"name": "bed", "use": "sleep"}, {"name": "hall"}, {"name": "den"}],
        door=[{"joins": ["hall", beyond]} for beyond in ("bed", "den", "outside")],
        sensor=[*({"id": room, "kind": "binary", "room": room} for room in VISIT), *more_sensors],
    )
    events = [
        Event(3600 * hour + second + HOLD_S * (not on), room, on)
        for hour in range(HOURS)
        for room, seconds in visit.items()
        for second in seconds
        for on in (True, False)
    ]
    events = sorted([*events, *more_events], key=lambda event: event.time)
    return {each["room"]: each for each in compare_lights(site, events, until, unwatched)["rooms"]}


def test_a_timer_goes_dark_on_someone_still_or_burns_on_and_the_tracker_does_neither():
    den = lights()["den"]
    assert {minutes: timer["went_dark"] for minutes, timer in den["timers"].items()} == {2: 12, 5: 12, 10: 0, 30: 0}
    assert den["timers"][10]["lit_s"] == HOURS * (1200 + HOLD_S + 600 - 8)
    assert den["tracked"]["went_dark"] < den["timers"][5]["went_dark"]
    assert den["tracked"]["lit_s"] < den["timers"][30]["lit_s"]


def test_no_verdict_is_given_for_a_bedroom_or_a_room_that_can_be_left_unseen():
    rooms = lights()
    assert [rooms[room]["timers"][2]["went_dark"] for room in ("bed", "hall")] == [None, None]
    contact = {"id": "door", "kind": "contact", "room": "hall", "leads_to": "outside"}
    rooms = lights(contact, more_events=[Event(5, "door", True), Event(7, "door", False)])
    assert rooms["hall"]["timers"][2]["went_dark"] == 0


def test_after_a_holiday_the_last_day_with_motion_is_shown():
    assert len(lights(until=3 * 86_400)["den"]["sensed"]) == HOURS * len(VISIT["den"])


def test_someone_whom_the_hall_misses_has_still_left():
    assert lights(visit=VISIT | {"hall": []})["den"]["timers"][5]["went_dark"] == 2 * HOURS

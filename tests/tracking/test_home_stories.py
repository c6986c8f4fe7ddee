"""Days in a house with one on/off sensor a room, told as (sensor, start, length)."""

import json
from itertools import pairwise

import numpy as np
import pytest

from benchmarks._households import house, unmeasured
from benchmarks.real_homes import frame_at
from pirtrack import Event, InputError, Readings, Site, Tracker
from pirtrack.signal.health import Condition

HOUR = 3600
HOUSE = house()


def sitting(room, start, end, seed=0):
    times = start + np.cumsum(10 + np.random.default_rng(seed).lognormal(3.2, 0.9, 2000))
    return [(room, time, 6) for time in times[times < end - 10].tolist()]


def walk(start, *rooms):
    return [(room, start + 4 * step, 6) for step, room in enumerate(rooms)]


EVENING = [*walk(0, "hall", "living"), *sitting("living", 10, 600)]
TO_BED = [*EVENING, *walk(600, "living", "hall", "landing", "bed1"), ("bed1", 630, 9), ("bed1", 700, 5)]


def events(story, hold=0):
    """With a `hold`, sensors stay on that much longer, and so miss what follows soon."""
    spans = []
    for sensor, start, length in sorted(story):
        if spans and spans[-1][0] == sensor and start <= spans[-1][2]:
            spans[-1][2] = max(spans[-1][2], start + length + hold)
        else:
            spans.append([sensor, start, start + length + hold])
    return sorted(Event(time, sensor, on) for sensor, start, end in spans for time, on in ((start, True), (end, False)))


def tell(story, until, site=HOUSE, hold=0):
    return list(Tracker(site).track([Readings(events=events(story, hold), until=until)]))


def rooms(frames, start, end):
    """Every answer that is given from start to end."""
    during = [frame_at(frames, start), *(frame for frame in frames if start < frame.time < end)]
    return {" ".join(sorted(person.room for person in frame.people)) for frame in during}


@pytest.mark.parametrize("hold", [0, 30, 120])
def test_a_sleeper_is_kept_through_a_long_still_night(hold):
    frames = tell(TO_BED, 11 * HOUR, hold=hold)
    assert rooms(frames, 900, 11 * HOUR) == {"bed1"}


@pytest.mark.parametrize("hold", [0, 60])
def test_so_is_one_on_the_sofa_next_to_the_hall(hold):
    assert rooms(tell(EVENING, 9 * HOUR, hold=hold), 300, 9 * HOUR) == {"living"}


def test_a_false_firing_elsewhere_does_not_move_a_sleeper():
    frames = tell([*TO_BED, ("kitchen", 2 * HOUR, 3), ("hall", 4 * HOUR, 3)], 8 * HOUR)
    assert rooms(frames, 900, 4 * HOUR) == rooms(frames, 4.1 * HOUR, 8 * HOUR) == {"bed1"}


@pytest.mark.parametrize("hold", [0, 30, 120])
@pytest.mark.parametrize("dawdling", [[], [("hall", 615, 5), ("hall", 640, 12)]])
def test_a_leaver_is_dropped(hold, dawdling):
    frames = tell([*EVENING, *walk(600, "living", "hall"), *dawdling], 5 * HOUR, hold=hold)
    assert rooms(frames, 1500, 5 * HOUR) == {""}


def test_one_leaves_and_the_other_stays():
    story = [*EVENING, *sitting("living", 600, 4000), *walk(100, "hall", "study"), *sitting("study", 110, 1500, 1)]
    frames = tell([*story, *walk(1500, "study", "hall")], 4000)
    assert rooms(frames, 600, 1500) == {"living study"}
    assert rooms(frames, 2200, 4000) == {"living"}


def test_a_ghost_does_not_stay_for_ever():
    assert rooms(tell(TO_BED, 48 * HOUR), 24 * HOUR, 48 * HOUR) == {""}


def test_a_lone_firing_in_an_empty_house_is_nobody():
    assert rooms(tell([("hall", 0, 5), ("bed2", 5 * HOUR, 3)], 9 * HOUR), HOUR, 9 * HOUR) == {""}


def test_two_who_sit_in_two_rooms_are_not_one_who_goes_to_and_fro():
    site = unmeasured([("hall", "outside"), ("hall", "living"), ("living", "kitchen")])
    story = [*EVENING, *sitting("living", 600, 3000), *sitting("kitchen", 600, 3000, 1)]
    assert {len(answer.split()) for answer in rooms(tell(story, 3000, site), 1300, 3000)} == {2}


def test_one_who_lays_the_table_stays_one():
    site = unmeasured([("hall", "outside"), ("hall", "living"), ("living", "kitchen")])
    trips = [(("living", "kitchen")[trip % 2], 600 + 11 * trip + trip % 3, 16) for trip in range(11)]
    assert rooms(tell([*EVENING, *trips, *sitting("living", 730, 2000)], 2000, site), 800, 2000) == {"living"}


def test_someone_who_was_there_before_the_start_is_found():
    story = [*EVENING, *sitting("living", 600, 6000), *sitting("bed2", 3000, 6000, 1)]
    assert rooms(tell(story, 6000), 3500, 6000) == {"bed2 living"}


@pytest.mark.parametrize("room", ["study", "hall", "bed2"])
@pytest.mark.parametrize("gaps", ["6.4 s", "19 s", "random"])
def test_chatter_is_ignored_and_reported(room, gaps):
    periods = {"6.4 s": np.full(1100, 6.4), "19 s": np.full(370, 19.0)}.get(gaps)
    periods = 2.5 + np.random.default_rng(0).exponential(4, 1100) if periods is None else periods
    chatter = [(room, time, 2) for time in (300 + np.cumsum(periods)).tolist()]
    tracker = Tracker(HOUSE)
    frames = tracker.update(Readings(events=events([*EVENING, *sitting("living", 600, 7200), *chatter])))
    assert rooms(frames, 900, 7200) == {"living"}
    assert tracker.health()[room].condition is Condition.CHATTERING


def test_a_sensor_is_trusted_again_after_chatter():
    chatter = [("study", 300 + 6.4 * k, 2) for k in range(200)]
    story = [*EVENING, *sitting("living", 600, 3000), *walk(3000, "living", "hall", "study")]
    assert rooms(tell([*story, *chatter, *sitting("study", 3010, 4000)], 4000), 3020, 4000) == {"study"}


@pytest.mark.parametrize("room", ["study", "landing"])
def test_a_sensor_that_sticks_on_is_nobody(room):
    frames = tell([*TO_BED, (room, 1000, 6 * HOUR)], 8 * HOUR)
    assert rooms(frames, 2200, 8 * HOUR) == {"bed1"}


def test_a_sensor_that_people_keep_passing_is_dead():
    story = []
    for trip in range(40):
        room = ("living", "kitchen")[trip % 2]
        story += [(room, 200 * trip + at, 6) for at in (0, 20, 70, 150, 192)]
    tracker = Tracker(HOUSE)
    frames = tracker.update(Readings(events=[Event(0, "hall", False), *events(story)]))
    assert tracker.health()["hall"].condition is Condition.DEAD
    assert rooms(frames, 7830, 7990) == {"kitchen"}
    tracker.update(Readings(events=[Event(9000, "hall", True)]))
    assert tracker.health()["hall"].condition is Condition.OK


def test_someone_stays_when_their_sensor_becomes_unavailable():
    stream = [*events(EVENING), Event(610, "living", None), Event(4000, "living", True), Event(4003, "living", False)]
    assert rooms(Tracker(HOUSE).update(Readings(events=stream, until=5000)), 100, 5000) == {"living"}


def test_firing_while_warming_up_is_nobody():
    stream = [Event(0, "hall", None), Event(5, "hall", False), *events([("hall", t, 3) for t in (6, 15, 21, 40)])]
    assert rooms(Tracker(HOUSE).update(Readings(events=stream, until=500)), 0, 500) == {""}


def test_repeated_states_change_nothing():
    plain = events(TO_BED)
    repeats = [now._replace(time=(now.time + later.time) / 2) for now, later in pairwise(plain)]
    assert Tracker(HOUSE).update(Readings(events=sorted(plain + repeats), until=HOUR)) == tell(TO_BED, HOUR)


def test_a_room_without_a_sensor_holds_whoever_went_that_way():
    site = unmeasured([("hall", "outside"), ("hall", "living"), ("living", "landing"), ("landing", "bed")], ["bed"])
    frames = tell([*EVENING, *walk(600, "living", "landing")], 6 * HOUR, site)
    assert rooms(frames, 900, 6 * HOUR) == {"bed"}


def test_a_door_contact_tells_a_sleeper_from_a_leaver():
    studio = unmeasured([("living", "outside")], contact=True)
    story = [("door", 0, 5), ("living", 2, 9), *sitting("living", 10, 600), ("living", 600, 6)]
    assert rooms(tell(story, 8 * HOUR, studio), 100, 8 * HOUR) == {"living"}
    assert rooms(tell([*story, ("door", 604, 5)], 8 * HOUR, studio), 800, 8 * HOUR) == {""}


def with_corner(use):
    square = [[0, 0], [4, 0], [4, 4], [0, 4]]
    return Site(
        room=[{"name": "living", "outline": square}],
        door=[{"joins": ["living", "outside"], "at": [0, 1]}],
        zone=[{"name": "corner", "outline": [[2, 2], [4, 2], [4, 4], [2, 4]], "use": use}],
        sensor=[
            {"id": "corner", "kind": "binary", "room": "living", "position": [3, 3, 2.4], "radius": 1},
            {"id": "entry", "kind": "binary", "room": "living", "position": [1.5, 1.5, 2.4], "radius": 2},
        ],
    )


def test_motion_in_an_ignored_zone_is_nobody():
    assert rooms(tell(sitting("corner", 0, 900), 900, with_corner("ignore")), 0, 900) == {""}
    (person,) = tell(sitting("corner", 0, 900), 900, with_corner("report"))[-1].people
    assert (person.x, person.y, person.zone) == (3, 3, "corner")


def test_a_place_to_rest_makes_stillness_likelier():
    story = [*walk(0, "entry", "corner"), *sitting("corner", 10, 600)]
    at_rest, elsewhere = (tell(story, 2 * HOUR, with_corner(use))[-1] for use in ("rest", "report"))
    assert at_rest.people and (not elsewhere.people or at_rest.confidence > elsewhere.confidence)


def test_a_restart_keeps_the_sleeper_their_number_and_what_was_learned():
    before = Tracker(HOUSE)
    (sleeper,) = before.update(Readings(events=events(TO_BED), until=HOUR))[-1].people
    state = json.loads(json.dumps(before.state()))
    after = Tracker(house(bare=["study"]))
    after.restore(state)
    assert after.state()["home"]["places"]["living"] == state["home"]["places"]["living"]
    assert state["home"]["places"]["living"]["hits"] > 0
    frames = after.update(Readings(until=HOUR + 600)) + after.update(Readings(until=6 * HOUR))
    assert {frame.people for frame in frames} == {(sleeper,)}


@pytest.mark.parametrize("state", [{}, {"version": 99}, {"version": 1, "rooms": {}, "home": {"sensors": 3}}, []])
def test_a_state_that_cannot_be_used_is_refused(state):
    with pytest.raises(InputError, match="state"):
        Tracker(HOUSE).restore(state)


def test_a_sensor_that_often_fires_for_nobody_is_believed_less():
    tracker, story = Tracker(HOUSE), [("hall", 0, 5)] + [("bath", 2000 * k, 3) for k in range(1, 60)]
    tracker.update(Readings(events=events(story)))
    assert tracker.state()["home"]["places"]["bath"]["false_firings"] > 30


@pytest.mark.parametrize(
    ("room", "count", "expected"),
    [("bed1", 0, ""), (None, 0, ""), ("bed1", 2, "bed1 bed1"), ("study", 1, "bed1 study"), (None, 2, "bed1 bed1")],
)
def test_a_correction_shows_at_once_and_lasts(room, count, expected):
    tracker = Tracker(HOUSE)
    frames = tracker.update(Readings(events=events(TO_BED), until=HOUR))
    tracker.correct(room, count)
    frames += tracker.update(Readings(until=3 * HOUR))
    assert rooms(frames, HOUR, 3 * HOUR) == {expected}


def test_a_correction_must_make_sense():
    with pytest.raises(InputError, match="did you mean 'kitchen'"):
        Tracker(HOUSE).correct("kitchn", 1)
    with pytest.raises(InputError, match="from 0 to"):
        Tracker(HOUSE).correct(None, -1)
    with pytest.raises(InputError, match="fixed at 2"):
        Tracker(HOUSE, people=2).correct(None, 1)

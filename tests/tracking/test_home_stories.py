"""Days in a house with one on/off sensor a room, told as (sensor, start, length). They test the shipped weights."""

from itertools import pairwise

import numpy as np
import pytest

from benchmarks._sites import house, unmeasured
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


def night(room, start, end):
    return [(room, time, 6) for time in range(start + 4000, end, 5300)]


EVENING = [*walk(0, "hall", "living"), *sitting("living", 10, 600)]
TO_BED = [*EVENING, *walk(600, "living", "hall", "landing", "bed1"), ("bed1", 630, 9), ("bed1", 700, 6)]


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


def places(frames, start, end):
    """The same, however many are taken to be in each room."""
    return {" ".join(dict.fromkeys(answer.split())) for answer in rooms(frames, start, end)}


def share(frames, start, end, answer):
    return np.mean([places(frames, time, time) == {answer} for time in range(start, end, 30)])


def with_sensor(site, **sensor):
    table = site.model_dump(by_alias=True, exclude_defaults=True)
    return Site.model_validate(table | {"sensor": [*table["sensor"], sensor]})


@pytest.mark.parametrize(("hold", "least"), [(0, 1), (30, 0.7), (120, 0.7)])
def test_a_sleeper_is_kept_through_the_night(hold, least):
    frames = tell([*TO_BED, *night("bed1", 700, 8 * HOUR)], 8 * HOUR, hold=hold)
    assert share(frames, 900, 8 * HOUR, "bed1") >= least


def test_a_false_firing_elsewhere_does_not_move_a_sleeper():
    frames = tell([*TO_BED, *night("bed1", 700, 8 * HOUR), ("kitchen", 2 * HOUR, 6)], 8 * HOUR)
    assert rooms(frames, 2 * HOUR + 60, 8 * HOUR) == {"bed1"}


@pytest.mark.parametrize("hold", [0, 30, 120])
def test_a_leaver_is_dropped(hold):
    frames = tell([*EVENING, *walk(600, "living", "hall"), ("hall", 615, 6)], 5 * HOUR, hold=hold)
    assert rooms(frames, 1800, 5 * HOUR) == {""}


def test_one_leaves_and_the_other_stays():
    story = [*EVENING, *sitting("living", 600, 4000), *walk(100, "hall", "study"), *sitting("study", 110, 1500, 1)]
    frames = tell([*story, *walk(1500, "study", "hall")], 4000)
    assert share(frames, 600, 1500, "living study") > 0.7
    assert places(frames, 2700, 4000) == {"living"}


def test_a_ghost_does_not_stay_for_ever():
    assert rooms(tell(TO_BED, 48 * HOUR), 24 * HOUR, 48 * HOUR) == {""}


def test_a_lone_firing_in_an_empty_house_is_nobody_but_lights_the_room():
    frames = tell([("hall", 0, 5), ("bed2", 5 * HOUR, 5)], 9 * HOUR)
    assert rooms(frames, 5.2 * HOUR, 9 * HOUR) == {""}
    assert [state.room for state in frame_at(frames, 5 * HOUR).rooms if state.occupied] == ["bed2"]
    assert not any(state.occupied for state in frames[-1].rooms)


def test_someone_who_was_there_before_the_start_is_found():
    story = [*EVENING, *sitting("living", 600, 6000), *sitting("bed2", 3000, 6000, 1)]
    assert all(frame_at(tell(story, 6000), 5000).rooms[place].occupied for place in (1, 7))


def test_a_missing_door_costs_nothing():
    story = [*EVENING, *walk(600, "living", "kitchen"), *sitting("kitchen", 610, 3000)]
    assert rooms(tell(story, 3000), 900, 3000) == {"kitchen"}


@pytest.mark.parametrize(("room", "beat"), [("study", 6.4), ("bed2", 19)])
def test_chatter_is_ignored_and_reported(room, beat):
    chatter = [(room, time, 2) for time in np.arange(300, 7200, beat).tolist()]
    tracker = Tracker(HOUSE)
    frames = tracker.update(Readings(events=events([*EVENING, *sitting("living", 600, 7200), *chatter])))
    assert places(frames, 1200, 7200) == {"living"}
    assert tracker.health()[room].condition is Condition.CHATTERING


def test_a_sensor_that_sticks_on_is_nobody():
    frames = tell([*TO_BED, *night("bed1", 700, 8 * HOUR), ("study", 1000, 6 * HOUR)], 8 * HOUR)
    assert rooms(frames, 1.5 * HOUR, 8 * HOUR) == {"bed1"}


def test_a_walk_just_after_every_sensor_was_unavailable_is_followed():
    outage = [Event(time, sensor.id, on) for sensor in HOUSE.sensors for time, on in ((580, None), (595, False))]
    stream = sorted([*events(story for story in TO_BED if not 570 < story[1] < 600), *outage], key=lambda e: e.time)
    assert rooms(Tracker(HOUSE).update(Readings(events=stream, until=900)), 635, 900) == {"bed1"}


def test_repeated_states_change_nothing():
    plain = events(TO_BED)
    repeats = [now._replace(time=(now.time + later.time) / 2) for now, later in pairwise(plain)]
    assert Tracker(HOUSE).update(Readings(events=sorted(plain + repeats), until=HOUR)) == tell(TO_BED, HOUR)


def test_a_room_without_a_sensor_is_lit_for_whoever_went_that_way():
    site = unmeasured([("hall", "outside"), ("hall", "living"), ("living", "landing"), ("landing", "bed")], ["bed"])
    frames = tell([*EVENING, *walk(600, "living", "landing")], HOUR, site)
    assert [frame_at(frames, time).rooms[-1].occupied for time in (500, 1500)] == [False, True]


def test_a_door_contact_tells_a_sleeper_from_a_leaver_in_one_room():
    studio = unmeasured([("living", "outside")], contact=True)
    story = [("door", 0, 5), ("living", 2, 9), *sitting("living", 10, 600), ("living", 600, 6)]
    assert rooms(tell(story, 1.5 * HOUR, studio), 100, 1.5 * HOUR) == {"living"}
    assert rooms(tell([*story, ("door", 604, 5)], 2 * HOUR, studio), 1200, 2 * HOUR) == {""}


def test_radar_keeps_a_sleeper_whom_nothing_else_sees():
    site = with_sensor(HOUSE, id="radar", kind="presence", room="bed1")
    assert rooms(tell([*TO_BED, ("radar", 613, 10 * HOUR)], 10 * HOUR, site), 900, 10 * HOUR) == {"bed1"}


def test_a_phone_that_goes_makes_someone_in_bed_less_likely():
    site, chances = with_sensor(HOUSE, id="phone", kind="person", name="a"), []
    for stays_s in (9 * HOUR, 900):
        frames = tell([*TO_BED, ("phone", -20, stays_s)], 9 * HOUR, site)
        chances += [state.probability for state in frame_at(frames, 4 * HOUR).rooms if state.room == "bed1"]
    assert chances[0] > chances[1]


def test_motion_in_an_ignored_zone_is_nobody():
    def with_corner(use):
        return Site(
            room=[{"name": "living", "outline": [[0, 0], [4, 0], [4, 4], [0, 4]]}],
            door=[{"joins": ["living", "outside"], "at": [0, 1]}],
            zone=[{"name": "corner", "outline": [[2, 2], [4, 2], [4, 4], [2, 4]], "use": use}],
            sensor=[
                {"id": "corner", "kind": "binary", "room": "living", "position": [3, 3, 2.4], "radius": 1},
                {"id": "entry", "kind": "binary", "room": "living", "position": [1.5, 1.5, 2.4], "radius": 2},
            ],
        )

    assert rooms(tell(sitting("corner", 0, 900), 900, with_corner("ignore")), 0, 900) == {""}
    (person,) = tell(sitting("corner", 0, 900), 900, with_corner("report"))[-1].people
    assert (person.x, person.y, person.zone) == (3, 3, "corner")


@pytest.mark.parametrize(
    ("room", "count", "expected"),
    [("bed1", 0, ""), (None, 0, ""), ("bed1", 2, "bed1 bed1"), ("study", 1, "bed1 study"), (None, 2, "bed1 bed1")],
)
def test_a_correction_shows_at_once_and_lasts(room, count, expected):
    tracker = Tracker(HOUSE)
    frames = tracker.update(Readings(events=events(TO_BED), until=HOUR))
    tracker.correct(room, count)
    frames += tracker.update(Readings(until=2 * HOUR))
    assert rooms(frames, HOUR, 2 * HOUR) == {expected}


def test_a_room_that_was_said_to_be_empty_still_lights_at_a_firing():
    tracker = Tracker(HOUSE)
    tracker.update(Readings(events=events(EVENING), until=650))
    tracker.correct("living", 0)
    frames = tracker.update(Readings(events=events([("living", 700, 6)]), until=800))
    assert [frame_at(frames, time).rooms[1].occupied for time in (699, 700)] == [False, True]


def test_a_crowd_can_be_told_too():
    tracker = Tracker(HOUSE)
    tracker.update(Readings(events=events(EVENING), until=600))
    tracker.correct("living", 40)
    assert {len(frame.people) for frame in tracker.update(Readings(until=900))} == {40}


def test_a_correction_must_make_sense():
    with pytest.raises(InputError, match="did you mean 'kitchen'"):
        Tracker(HOUSE).correct("kitchn", 1)
    with pytest.raises(InputError, match="from 0 to"):
        Tracker(HOUSE).correct(None, -1)
    with pytest.raises(InputError, match="fixed at 2"):
        Tracker(HOUSE, people=2).correct(None, 1)

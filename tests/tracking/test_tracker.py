"""What holds for any site and any readings."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks._sites import building, house, on_off_flat, unmeasured
from pirtrack import Event, InputError, Readings, Signal, Site, Tracker, load_site
from pirtrack.formats.merging import divided
from pirtrack.simulation.households.cast import Life
from pirtrack.simulation.households.household import Household
from pirtrack.simulation.world import World

FLAT = on_off_flat()
NO_DOORS = Site(room=[{"name": n} for n in "ab"], sensor=[{"id": n, "kind": "binary", "room": n} for n in "ab"])
SITES = [house(bare=["bath"], contact=True), FLAT, NO_DOORS, unmeasured([("only", "outside")]), building(3)]


@st.composite
def streams(draw):
    site = draw(st.sampled_from(SITES))
    gaps = st.sampled_from([0, 0, 0.25, 1, 1, 3, 8, 20, 500, 40_000])
    states = st.sampled_from([True, True, True, False, False, False, None])
    sensors = st.sampled_from(["unknown", *(sensor.id for sensor in site.sensors)])
    rows = draw(st.lists(st.tuples(gaps, sensors, states), min_size=10, max_size=80))
    times = np.cumsum([gap for gap, _, _ in rows]).tolist()
    return site, [Event(time, sensor, on) for time, (_, sensor, on) in zip(times, rows, strict=True)]


def whole(site, events, people=None):
    return list(Tracker(site, people).track([Readings(events=events)]))


@given(streams(), st.sampled_from([None, 2]), st.floats(0, 1))
def test_any_chunking_gives_the_same_frames(stream, people, share):
    site, events = stream
    chunks = []
    for event, later in pairwise([*events, events[-1]]):
        chunks += [Readings(events=[event]), Readings(until=event.time + share * (later.time - event.time))]
    assert list(Tracker(site, people).track(chunks)) == whole(site, events, people)


@given(streams(), st.integers(1, 9))
def test_cutting_a_recording_short_changes_no_earlier_frame(stream, tenths):
    site, events = stream
    end = events[len(events) * tenths // 10].time
    start = [event for event in events if event.time <= end]
    assert whole(site, start) == [frame for frame in whole(site, events) if frame.time <= end]


@given(streams(), st.sampled_from([None, 0, 1, 3]))
def test_frames_are_well_formed(stream, people):
    site, events = stream
    frames = whole(site, events, people)
    assert all(first.time < second.time for first, second in pairwise(frames))
    for frame in frames:
        assert 0 < frame.confidence <= 1
        assert len({person.track for person in frame.people}) == (len(frame.people) if people is None else people)
        assert [(state.room, state.count) for state in frame.rooms] == [
            (room, sum(person.room == room for person in frame.people)) for room in site.room_named
        ]
        assert all(state.occupied or (not state.count and state.probability < 0.2) for state in frame.rooms)
        assert all(p.room in site.room_named and (p.x is not None) == (site is FLAT) for p in frame.people)


@given(streams(), st.sampled_from([None, 2]), st.integers(0, 2))
def test_a_correction_and_a_restart_may_come_at_any_time(stream, people, count):
    (site, events), cut = stream, len(stream[1]) // 2
    tracker, room = Tracker(site, people), site.rooms[-1].name
    count = 2 if people and len(site.rooms) == 1 else count
    frames = tracker.update(Readings(events=events[:cut]))
    tracker.correct(room, count)
    frames += tracker.update(Readings(until=events[cut - 1].time + 0.01))
    assert sum(person.room == room for person in frames[-1].people) == count
    restarted = Tracker(site, people)
    restarted.restore(json.loads(json.dumps(tracker.state(), allow_nan=False)))
    assert list(restarted.track([Readings(events=events[cut:])]))


def test_a_mixed_site_gives_the_same_frames_for_any_chunking():
    site = load_site("flat")
    rest, _ = World(site, seed=1, rate=20).populate(2).advance(40)
    expected, chunks = list(Tracker(site).track([rest])), []
    for time in np.sort(np.random.default_rng(0).uniform(0, 40, 60)):
        chunk, rest = divided(rest, float(time))
        chunks.append(chunk)
    assert list(Tracker(site).track([*chunks, rest])) == expected
    assert any(frame.people for frame in expected)


def test_so_does_a_long_history(monkeypatch):
    readings = Household(FLAT, 0.5, life=Life(2)).readings()
    expected = list(Tracker(FLAT).track([readings]))
    monkeypatch.setattr("pirtrack.tracking.home.BATCH", 7)
    assert list(Tracker(FLAT).track([readings])) == expected and len(readings.events) > 100


def test_readings_may_not_go_back_in_time():
    tracker = Tracker(FLAT)
    tracker.update(Readings(events=[Event(10, "hall_motion", True)]))
    with pytest.raises(InputError, match="back in time"):
        tracker.update(Readings(events=[Event(9, "hall_motion", False)]))
    with pytest.raises(InputError, match="back in time"):
        tracker.update(Readings(events=[Event(12, "hall_motion", False), Event(11, "hall_motion", True)]))


def test_a_gap_of_centuries_gives_few_frames():
    events = [Event(0, "hall", True), Event(4, "living", True), Event(1e10, "hall", False), Event(2e10, "hall", True)]
    assert len(whole(house(), events)) < 300


def test_the_middle_of_a_room_is_in_no_small_zone():
    events = [Event(0, "hall_motion", True), Event(3, "bedroom_motion", True)]
    (person,) = whole(FLAT, events)[-1].people
    assert (person.room, person.zone) == ("bedroom", None)


def test_an_analog_sensor_that_does_not_track_still_has_its_health_watched():
    wall = {"id": "who", "kind": "analog", "room": "a", "position": [0, 0, 1], "heading": 0}
    site = Site(room=[{"name": "a"}], sensor=[wall, {"id": "motion", "kind": "binary", "room": "a"}])
    tracker, times = Tracker(site), np.arange(0, 20, 0.02)
    tracker.update(Readings({"who": Signal(times, np.random.default_rng(0).normal(500, 3, len(times)))}))
    assert tracker.health()["who"].rate_hz == pytest.approx(50, rel=0.1)

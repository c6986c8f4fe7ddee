"""What a restart keeps."""

import json
from pathlib import Path

import pytest

from benchmarks._sites import house
from benchmarks.real_homes import frame_at
from pirtrack import Event, InputError, Readings, Site, Tracker
from pirtrack.signal.health import Condition

DAY_S, SAVED_AT = 86_400, 3600
FIRINGS = [("hall", 0), ("landing", 4), ("bed1", 8), *(("bed1", time) for time in (20, 45, 130, 420, 510, 1500, 2930))]
TO_BED = sorted(Event(time + lag, room, on) for room, time in FIRINGS for lag, on in ((0, True), (6, False)))


@pytest.fixture
def saved():
    tracker = Tracker(house())
    (sleeper,) = tracker.update(Readings(events=TO_BED, until=SAVED_AT))[-1].people
    return json.loads(json.dumps(tracker.state(), allow_nan=False)), sleeper


def restored(state, site=None):
    tracker = Tracker(site or house())
    tracker.restore(state)
    return tracker


@pytest.mark.parametrize("time", [SAVED_AT + 30, SAVED_AT - 365 * DAY_S], ids=["soon after", "clock set back"])
def test_a_restart_keeps_the_sleeper_and_their_number(saved, time):
    (frame,) = restored(saved[0]).update(Readings(until=time))
    assert frame.people == (saved[1],)


def test_a_brief_restart_casts_no_doubt(saved):
    unbroken = Tracker(house()).update(Readings(events=TO_BED, until=SAVED_AT + 30))[-1]
    (frame,) = restored(saved[0]).update(Readings(until=SAVED_AT + 30))
    assert frame.confidence == pytest.approx(unbroken.confidence, abs=0.06)


def test_it_keeps_all_that_was_learned(saved):
    assert restored(saved[0]).state() == saved[0]
    assert restored(saved[0]).health()["bed1"][:2] == (Condition.OK, TO_BED[-1].time)


@pytest.mark.parametrize("days", [7, 365])
def test_after_long_downtime_the_answer_is_unsure(saved, days):
    (soon,), (late,) = (restored(saved[0]).update(Readings(until=SAVED_AT + down)) for down in (30, days * DAY_S))
    assert late.confidence < soon.confidence
    assert max(room.probability for room in late.rooms) < 0.6


@pytest.mark.parametrize("more_rooms", [[], [{"name": "attic"}]])
def test_people_follow_a_renamed_room_in_a_changed_site(saved, more_rooms):
    table = json.loads(json.dumps(house().model_dump(by_alias=True, exclude_defaults=True)).replace("bed1", "den"))
    for part in (*table["room"], *table["sensor"]):
        part |= {"uid": "bed1"} if "den" in part.values() else {}
    tracker = restored(saved[0], Site.model_validate(table | {"room": more_rooms + table["room"][::-1]}))
    assert tracker.update(Readings(until=SAVED_AT + 30))[-1].people == (saved[1]._replace(room="den"),)
    assert tracker.health()["den"].last_heard == TO_BED[-1].time


def test_other_weights_keep_who_is_where(saved):
    saved[0]["home"]["sections"][0]["network"] += 1
    assert restored(saved[0]).update(Readings(until=SAVED_AT + 30))[-1].people == (saved[1],)


def test_a_state_of_the_first_release_keeps_who_is_where():
    tracker = restored(json.loads(Path(__file__).with_name("state-0.1.0.json").read_text()))
    tracker = restored(json.loads(json.dumps(tracker.state())))  # also if it is saved again before any reading
    frames = tracker.update(Readings(until=1030)) + tracker.update(Readings(until=1300))
    for time in (1030, 1300):
        assert [(person.track, person.room) for person in frame_at(frames, time).people] == [(2, "living"), (3, "bed1")]


@pytest.mark.parametrize("state", [{}, {"version": 99}, {"version": 1, "rooms": {}, "home": {"sensors": 3}}, []])
def test_a_state_that_cannot_be_used_is_refused(state):
    with pytest.raises(InputError, match="state"):
        restored(state)


@pytest.mark.parametrize("part", ["records", "seatings", "pairs"])
def test_so_is_one_that_is_cut(saved, part):
    section = saved[0]["home"]["sections"][0]
    section[part] = section[part][:64]
    with pytest.raises(InputError, match="damaged"):
        restored(saved[0])

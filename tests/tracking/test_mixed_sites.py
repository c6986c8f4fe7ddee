"""An analog living room, whose frames are scripted, among the on/off sensors of the example flat."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.real_homes import frame_at
from pirtrack import Event, Frame, Person, Readings, RoomState, Site, Tracker, load_site

FLAT = load_site("flat")
HALL_DOOR, KITCHEN_DOOR, SOFA, MIDDLE = (4.5, 1.4), (1.4, 4.1), (1, 0.7), (2.5, 2.5)
COMES_HOME = [("front_door", 0, 4), ("hall_motion", 1, 12)]
TO_THE_SOFA = {6: HALL_DOOR, 10: SOFA}


class Script:
    """A model whose one room says what it is told to."""

    def __init__(self, room, frames):
        self.room, self.frames, self.settled = room, list(frames), -np.inf

    def estimators(self, site, people):
        return {self.room: self}

    def update(self, readings, until):
        self.settled = until - 0.4
        due = [frame for frame in self.frames if frame.time < self.settled]
        self.frames = self.frames[len(due) :]
        return due

    def correct(self, count):
        self.frames = [frame._replace(people=frame.people[:count]) for frame in self.frames]

    def state(self):
        return {}

    def restore(self, state):
        pass


def living(*paths, room="living"):
    """A track for each path, {time: (x, y)}, from its first time to its last."""
    frames = []
    for time in np.arange(0, max(map(max, paths)) + 1, 0.25).tolist():
        there = [(track, path) for track, path in enumerate(paths, 1) if min(path) <= time <= max(path)]
        places = [
            (track, *(np.interp(time, [*path], axis) for axis in np.transpose([*path.values()])))
            for track, path in there
        ]
        frames.append(Frame(time, tuple(Person(*place, room) for place in places)))
    return Script(room, frames)


def readings(spans, until):
    events = [Event(time, sensor, on) for sensor, *span in spans for time, on in zip(span, (True, False), strict=True)]
    return Readings(events=sorted(events), until=until)


def rooms(frames, start, end):
    during = [frame_at(frames, start), *(frame for frame in frames if start < frame.time < end)]
    return {" ".join(sorted(person.room for person in frame.people)) for frame in during}


def cooking(start, end):
    return [("kitchen_motion", time, time + 9) for time in range(start, end, 47)]


def test_the_frames_of_a_lone_analog_room_pass_through():
    site = load_site("ceiling")
    frames = [Frame(5.1 * k, (Person(7, 1.0, 1.0, site.rooms[0].name),), 0.5) for k in range(5)]
    found = list(Tracker(site, model=Script(site.rooms[0].name, frames)).track([Readings(until=1000)]))
    assert [Frame(time, (person._replace(zone=None),), sure) for time, (person,), sure, _ in found] == frames
    assert {frame.rooms for frame in found} == {(RoomState(site.rooms[0].name, 1, 1.0, True),)}


@pytest.mark.parametrize("people", [None, 1])
@pytest.mark.parametrize("lingers_s", [0, 2])
def test_someone_keeps_their_track_through_an_analog_room_and_is_counted_once(people, lingers_s):
    """From the front door to the sofa and on to the kitchen, whose sensor may fire before the room lets go."""
    times = np.arange(6, 60 + lingers_s, 0.2)
    path = np.interp(times, [6, 10, 55, 60], [4.5, 1, 1, 1.4]), np.interp(times, [6, 10, 55, 60], [1.4, 0.7, 0.7, 4.1])
    inside = [Frame(t, (Person(1, x, y, "living"),)) for t, x, y in np.transpose([times, *path]).tolist()]
    spans = [("front_door", 0, 4), ("hall_motion", 1, 12), ("kitchen_motion", 60, 75), ("kitchen_motion", 90, 99)]
    events = sorted(Event(t, sensor, on) for sensor, *span in spans for t, on in zip(span, (True, False), strict=True))
    tracker = Tracker(load_site("flat"), people, Script("living", [*inside, Frame(times[-1] + 0.2)]))
    frames = [frame for frame in tracker.track([Readings(events=events, until=200)]) if frame.time >= 1]
    assert {len(frame.people) for frame in frames} == {1}
    assert len({frame.people[0].track for frame in frames}) == 1
    visited = dict.fromkeys((frame.people[0].room, frame.people[0].zone) for frame in frames)
    assert list(visited)[-3:] == [("living", None), ("living", "sofa"), ("kitchen", None)]


def test_a_flicker_in_an_analog_room_leaves_nobody_behind():
    flicker = [Frame(1.0, (Person(1, 4.4, 1.4, "living"),)), Frame(1.4)]
    frames = list(
        Tracker(load_site("flat"), model=Script("living", flicker)).track(
            [Readings(events=[Event(0, "hall_motion", False)], until=100)]
        )
    )
    assert not frame_at(frames, 60).people


def missed_exit():
    """The room has them stop short of the kitchen door, and keeps them there."""
    script = living({**TO_THE_SOFA, 200: SOFA, 203: (1.4, 2.7), 900: (1.4, 2.7)})
    tracker = Tracker(FLAT, model=script)
    return tracker, tracker.update(readings([*COMES_HOME, *cooking(205, 590)], 600)), script


def test_an_exit_that_the_room_missed_shows_in_the_sensor_beyond():
    _, frames, _ = missed_exit()
    assert rooms(frames, 260, 600) == {"kitchen"}
    assert {tuple(person.track for person in frame.people) for frame in frames[1:]} == {(1,)}


def test_the_ghost_of_a_missed_exit_stays_away_after_a_restart():
    before, _, script = missed_exit()
    after = Tracker(FLAT, model=script)
    after.restore(json.loads(json.dumps(before.state())))
    assert rooms(after.update(readings(cooking(601, 800), 850)), 602, 850) == {"kitchen"}


def test_someone_who_takes_a_parcel_at_the_door_stays():
    contact = {"id": "front_door", "kind": "contact", "room": "living", "leads_to": "outside"}
    door = {"joins": ("living", "outside"), "at": HALL_DOOR}
    studio = Site(room=FLAT.rooms[:1], door=[door], sensor=[*FLAT.analog_rooms["living"], contact])
    script = living({**TO_THE_SOFA, 200: SOFA, 203: (3.2, 1.4), 220: (3.2, 1.4), 223: SOFA, 900: SOFA})
    frames = Tracker(studio, model=script).update(readings([("front_door", 4, 8), ("front_door", 204, 209)], 600))
    assert rooms(frames, 10, 200) == rooms(frames, 270, 600) == {"living"}


def test_someone_who_sits_down_near_a_door_stays_while_another_is_busy_beyond_it():
    script = living({**TO_THE_SOFA, 200: SOFA, 203: (1.4, 2.7), 900: (1.4, 2.7)})
    other = [("front_door", 56, 60), ("hall_motion", 57, 68), *cooking(64, 590)]
    frames = Tracker(FLAT, model=script).update(readings([*COMES_HOME, *other], 600))
    assert rooms(frames, 150, 600) == {"kitchen living"}


def test_a_front_door_that_opens_for_a_leaver_lets_nobody_in():
    script = living({**TO_THE_SOFA, 200: SOFA, 204: HALL_DOOR})
    spans = [*COMES_HOME, ("hall_motion", 202.5, 212), ("front_door", 204, 208)]
    frames = Tracker(FLAT, model=script).update(readings(spans, 3600))
    assert {len(frame.people) for frame in frames[1:]} == {0, 1} and rooms(frames, 1800, 3600) == {""}


def test_a_brief_second_track_leaves_nobody_behind():
    script = living(
        {**TO_THE_SOFA, 195: SOFA, 200: MIDDLE, 205: SOFA, 900: SOFA}, {200: MIDDLE, 203: HALL_DOOR, 204: HALL_DOOR}
    )
    assert rooms(Tracker(FLAT, model=script).update(readings(COMES_HOME, 600)), 230, 600) == {"living"}


def test_a_second_person_who_came_by_the_door_does():
    script = living({**TO_THE_SOFA, 900: SOFA}, {206: HALL_DOOR, 209: MIDDLE, 900: MIDDLE})
    spans = [*COMES_HOME, ("front_door", 200, 204), ("hall_motion", 201, 212)]
    assert rooms(Tracker(FLAT, model=script).update(readings(spans, 600)), 215, 600) == {"living living"}


@pytest.mark.parametrize(("count", "expected"), [(0, ""), (2, "living living")])
def test_a_correction_of_an_analog_room_is_neither_doubted_nor_passed_on(count, expected):
    tracker = Tracker(FLAT, model=living({**TO_THE_SOFA, 20: HALL_DOOR, 900: HALL_DOOR}, {200: MIDDLE, 900: MIDDLE}))
    frames = tracker.update(readings(COMES_HOME, 300))
    tracker.correct("living", count)
    assert rooms(frames + tracker.update(Readings(until=600)), 300, 600) == {expected}


@pytest.mark.parametrize("overlap_s", [-1, 0, 1])
def test_someone_keeps_their_track_from_one_analog_room_to_the_next(overlap_s):
    ceiling = {"id": "pot", "kind": "analog", "room": "kitchen", "position": (2, 5.5, 2.6), "radius": 3}
    site = Site(room=FLAT.rooms, door=FLAT.doors, sensor=[*FLAT.sensors, ceiling])
    first = living({**TO_THE_SOFA, 200: SOFA, 204: KITCHEN_DOOR, 205 + overlap_s: KITCHEN_DOOR})
    second = living({205: (1.4, 4.4), 209: (3, 6), 900: (3, 6)}, room="kitchen")
    both = SimpleNamespace(estimators=lambda *_: {"living": first, "kitchen": second})
    frames = Tracker(site, model=both).update(readings(COMES_HOME, 600))
    assert {person.track for frame in frames for person in frame.people} == {1}
    assert rooms(frames, 207, 600) == {"kitchen"}

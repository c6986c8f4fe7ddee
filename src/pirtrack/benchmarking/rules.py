"""What people use in place of a tracker. Each rule gives one answer for each of its settings.

They know what the tracker knows: the readings so far, the rooms and doors, and the site's residents.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import shapely
from scipy.signal import lfilter

from pirtrack.benchmarking.cases import Answer, Case
from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Signal
from pirtrack.site import OUTSIDE

TIMERS_S = (0, 10, 30, 120, 300, 600, 1800, 3600)
_SWING = 0.1
"""An analog sensor fires where it is this share of full scale from its resting level, as a module's comparator does."""


class _Activity:
    """For each of the case's times and each room: when a sensor there last fired, and when one was last on."""

    def __init__(self, case: Case) -> None:
        self.case, rooms = case, [*case.site.room_named]
        self.firings: list[list[float]] = [[] for _ in rooms]
        self.fired, self.on = np.full((2, len(case.times), len(rooms)), -np.inf)
        by_sensor: dict[str, list[Event]] = {}
        for event in case.readings.events:
            by_sensor.setdefault(event.sensor, []).append(event)
        for sensor in (sensor for sensor in case.site.sensors if sensor.sees_motion):
            if sensor.kind == "analog":
                times = case.readings.signals[sensor.id].times
                states = _deviation(case.readings.signals[sensor.id]) > _SWING * sensor.full_scale
            else:
                events = by_sensor.get(sensor.id, [])
                times, states = np.array([e.time for e in events]), np.array([bool(e.on) for e in events], bool)
            room, ends = rooms.index(sensor.room), np.append(times[1:], np.inf)[: len(times)]
            latest = np.searchsorted(times[states], case.times, "right")
            self.fired[:, room] = np.maximum(self.fired[:, room], np.append(-np.inf, times[states])[latest])
            on_until = np.minimum(np.append(-np.inf, ends[states])[latest], case.times)
            self.on[:, room] = np.maximum(self.on[:, room], on_until)
            self.firings[room] += times[states].tolist()
        self.entrances = np.array([any(OUTSIDE in door.joins for door in case.site.doors_of(room)) for room in rooms])
        doors = [case.site.doors_of(room) for room in rooms]
        self.beside = [
            [n for n, other in enumerate(rooms) if other != room and any(other in door.joins for door in own)]
            for room, own in zip(rooms, doors, strict=True)
        ]

    def answers(self, held: np.ndarray | None = None) -> Iterator[Answer]:
        """The rooms that a rule holds, with those of each timer. The count is that of the rooms, or the residents."""
        timers = [self.case.times[:, None] - self.on <= seconds for seconds in TIMERS_S]
        # Timed from the firing, a timer also ends where an off was lost.
        timers += [self.case.times[:, None] - self.fired <= seconds for seconds in TIMERS_S[2::2]]
        for rooms in timers if held is None else [held, *(held | timer for timer in timers)]:
            count = rooms @ np.ones(rooms.shape[1], np.int16)
            yield Answer(rooms, count)
            if residents := self.case.site.residents:
                yield Answer(rooms, residents * (count > 0))


def _deviation(signal: Signal) -> np.ndarray:
    """From the mean of the samples so far."""
    return np.abs(signal.values - signal.values.cumsum() / np.arange(1, len(signal.values) + 1))


def timer(case: Case) -> Iterator[Answer]:
    """A room is occupied while a sensor in it is on, and for a while after."""
    return _Activity(case).answers()


def last_room(case: Case) -> Iterator[Answer]:
    """So is the room that fired last, or one such room for each resident. The entrance may mean that they left."""
    activity = _Activity(case)
    recency = np.argsort(np.argsort(-activity.fired, axis=1), axis=1)
    for count in {1, case.site.residents or 1}:
        held = (recency < count) & np.isfinite(activity.fired)
        yield from activity.answers(held)
        yield from activity.answers(held & ~activity.entrances)
        yield from activity.answers(held & ~((recency == 0) & activity.entrances).any(axis=1, keepdims=True))


def latch(case: Case) -> Iterator[Answer]:
    """So is an inner room, until one beside it fires: soon after its own last motion, or at any later time."""
    activity = _Activity(case)
    next_door = np.empty_like(activity.fired)  # when a neighbour first fired after the room did
    for room, others in enumerate(activity.beside):
        firings = np.sort([np.inf, *(time for other in others for time in activity.firings[other])])
        next_door[:, room] = firings[np.searchsorted(firings, activity.fired[:, room])]
    for soon in (10.0, 1e9):
        left = next_door <= np.minimum(case.times[:, None], activity.on + soon)
        yield from activity.answers(np.isfinite(activity.fired) & ~left & ~activity.entrances)


def loudest(case: Case) -> Iterator[Answer]:
    """Everyone is at the mean of the middles of the sensors' views, weighted by a power of each one's loudness."""
    room = case.site.rooms[0].name
    sensors, floor = case.site.analog_rooms[room], case.site.floor(room)
    middles = shapely.get_coordinates([shapely.intersection(floor, sensor.view).centroid for sensor in sensors])
    signals = [case.readings.signals[sensor.id] for sensor in sensors]
    loudness = np.column_stack([lfilter([0.03], [1, -0.97], _deviation(signal)) for signal in signals])[::10] + 1e-9
    for power in (0, 1, 2, 4, 8):
        places = loudness**power @ middles / (loudness**power).sum(axis=1, keepdims=True)
        frames = [
            Frame(time, tuple(Person(track, x, y, room) for track in range(case.people or 0)))
            for time, (x, y) in zip(signals[0].times[::10].tolist(), places.tolist(), strict=True)
        ]
        yield Answer(frames=frames)

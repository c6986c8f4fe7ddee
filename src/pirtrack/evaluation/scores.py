"""How well tracks agree with the truth."""

from __future__ import annotations

import math
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import DAY, TimeOptions
from pirtrack.formats.sensor_ids import folded, listing
from pirtrack.formats.tracks import Stay, read_tracks, read_truth
from pirtrack.frames import Frame, Person

CUTOFF_M = 2.0
"""A track further than this from a person is not theirs: GOSPA's c, and the gate for identity switches."""
SAME_TIME_S = 5e-4
"""Files round their times."""
_NEVER = 1e9


class Scores(NamedTuple):
    """Means over time. What the truth or the tracks cannot tell is NaN."""

    mean_error: float
    """Metres between people and tracks, paired so that the sum is least. Those left over do not count."""
    count_accuracy: float
    occupancy_accuracy: float
    """The share of time in which it is right about whether anyone is there."""
    room_accuracy: float
    """The share of people who have a track in their room."""
    gospa: float
    """Metres, with p = 1 and alpha = 2: the distances, plus half the cutoff for each missed or false person."""
    identity_switches: int
    seconds: float


class _Mean:
    total = weight = 0.0

    def add(self, total: float, weight: float, items: int = 1) -> None:
        self.total += total * weight
        self.weight += items * weight

    @property
    def value(self) -> float:
        return self.total / self.weight if self.weight else math.nan


def score(truth: Sequence[Frame], found: Sequence[Frame], cutoff: float = CUTOFF_M) -> Scores:
    """Over the span of the truth. Both are in time order."""
    error, count, occupancy, room, gospa = (_Mean() for _ in range(5))
    identities, nobody_found = _Identities(), not any(frame.people for frame in found)
    measured = _has_positions(truth) and (_has_positions(found) or nobody_found)
    rooms_known = nobody_found or _rooms(found)
    for true, tracks, seconds in _moments(truth, found):
        count.add(len(true) == len(tracks), seconds)
        occupancy.add(bool(true) == bool(tracks), seconds)
        if rooms_known:
            rooms = Counter(person.room for person in true if person.room)
            room.add((rooms & Counter(track.room for track in tracks if track.room)).total(), seconds, rooms.total())
        distances = [[_distance(person, track) for track in tracks] for person in true]
        placed = [metres for metres in _paired(distances, _NEVER) if metres < _NEVER]
        error.add(sum(placed), seconds, len(placed))
        apart = [[_apart(person, track) for track in tracks] for person in true]
        gospa.add(sum(_paired(apart, cutoff)) + cutoff / 2 * abs(len(true) - len(tracks)), seconds)
        identities.follow(true, tracks, apart, cutoff)
    means = error.value, count.value, occupancy.value, room.value, gospa.value if measured else math.nan
    return Scores(*means, identities.switches, count.weight if len(truth) > 1 else 0.0)


def score_stays(stays: Sequence[Stay], found: Sequence[Frame]) -> Scores:
    """A diary of rooms follows one person among perhaps more, so it cannot judge the count."""
    times = [frame.time for frame in found]
    occupancy, room, identities = _Mean(), _Mean(), _Identities()
    for start, end, name in stays:
        for tracks, seconds in _during(found, times, start, end):
            occupancy.add(bool(tracks), seconds)
            room.add(any(track.room == name for track in tracks), seconds)
            identities.follow([Person(0)], tracks, [[0 if track.room == name else _NEVER for track in tracks]], 1)
    return Scores(math.nan, math.nan, occupancy.value, room.value, math.nan, identities.switches, room.weight)


def score_files(
    truth: str | Path, tracks: str | Path, cutoff: float = CUTOFF_M, times: TimeOptions | None = None
) -> Scores:
    """Refuses two files that cannot be about the same time."""
    (true, true_clock), (found, clock) = read_truth(truth, times), read_tracks(tracks, times)
    if not true:
        raise InputError(f"{truth}: has no rows")
    stays, frames = [s for s in true if isinstance(s, Stay)], [f for f in true if isinstance(f, Frame)]
    start, end = (stays[0].start, max(stay.end for stay in stays)) if stays else (frames[0].time, frames[-1].time)
    if found and (clash := clock.clash(true_clock, truth)):
        raise InputError(f"{tracks}: {clash}")
    if found and (found[0].time > end + SAME_TIME_S or found[-1].time < start - DAY):
        raise InputError(
            f"{tracks}: runs from {clock.format(found[0].time)} to {clock.format(found[-1].time)}, "
            f"and {truth} from {clock.format(start)} to {clock.format(end)}; put them on one clock"
        )
    if found and any(frame.confidence for frame in frames) and not any(frame.confidence for frame in found):
        warnings.warn(f"{truth}: looks like what `track` writes; the truth comes first", InputWarning, stacklevel=2)
    # Diaries are typed by hand.
    spelling = {folded(room): room for room in _rooms(found)}
    respelt = {room: spelling.get(folded(room), room) for room in {stay.room for stay in stays} | _rooms(frames)}
    if any(room != own for room, own in respelt.items()):
        stays = [stay._replace(room=respelt[stay.room]) for stay in stays]
        frames = [Frame(f.time, tuple(p._replace(room=respelt.get(p.room or "")) for p in f.people)) for f in frames]
    true_rooms = set(respelt.values())
    if true_rooms and _rooms(found) and true_rooms.isdisjoint(_rooms(found)):
        names = f"{tracks} has {listing(sorted(_rooms(found)))}, and {truth} {listing(sorted(true_rooms))}"
        warnings.warn(f"no room is in both files: {names}", InputWarning, stacklevel=2)
    return score_stays(stays, found) if stays else score(frames, found, cutoff)


def _rooms(frames: Sequence[Frame]) -> set[str]:
    return {person.room for frame in frames for person in frame.people if person.room}


def _has_positions(frames: Sequence[Frame]) -> bool:
    return any(person.x is not None for frame in frames for person in frame.people)


def _moments(
    truth: Sequence[Frame], found: Sequence[Frame]
) -> Iterator[tuple[Sequence[Person], Sequence[Person], float]]:
    """The true people, the tracks, and the seconds that this comparison stands for.

    A true position is good only at its own time. Rooms, and nobody, are good until the next true frame.
    """
    times = [frame.time for frame in found]
    steps = [later.time - frame.time for frame, later in pairwise(truth)]
    for frame, seconds in zip(truth, [*steps, median(steps) if steps else 1.0], strict=False):
        if _has_positions([frame]):
            index = bisect_right(times, frame.time + SAME_TIME_S)
            yield frame.people, found[index - 1].people if index else (), seconds
        else:
            for tracks, part in _during(found, times, frame.time, frame.time + seconds):
                yield frame.people, tracks, part


def _during(
    found: Sequence[Frame], times: list[float], start: float, end: float
) -> Iterator[tuple[Sequence[Person], float]]:
    first = bisect_right(times, start + SAME_TIME_S)
    edges = [start, *times[first : bisect_left(times, end - SAME_TIME_S)], end]
    for index, (since, until) in enumerate(pairwise(edges), first):
        yield found[index - 1].people if index else (), until - since


def _distance(a: Person, b: Person) -> float:
    if a.x is None or a.y is None or b.x is None or b.y is None:
        return _NEVER
    return math.hypot(a.x - b.x, a.y - b.y)


def _apart(a: Person, b: Person) -> float:
    """Where there are no positions, being in the same room is being in the same place."""
    metres = _distance(a, b)
    return 0.0 if metres == _NEVER and a.room == b.room else metres


def _pairs(costs: list[list[float]]) -> list[tuple[int, int]]:
    if not costs or not costs[0]:
        return []
    rows, columns = linear_sum_assignment(costs)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _paired(distances: list[list[float]], cutoff: float) -> list[float]:
    costs = [[min(metres, cutoff) for metres in row] for row in distances]
    return [costs[row][column] for row, column in _pairs(costs)]


class _Identities:
    """CLEAR MOT: a person keeps their track for as long as it is near, and a change to another is a switch."""

    def __init__(self) -> None:
        self.switches = 0
        self._track_of: dict[int, int] = {}

    def follow(
        self, true: Sequence[Person], tracks: Sequence[Person], distances: list[list[float]], gate: float
    ) -> None:
        free = {track.track: column for column, track in enumerate(tracks)}
        unmatched = []
        for row, person in enumerate(true):
            own = self._track_of.get(person.track)
            if own is not None and own in free and distances[row][free[own]] <= gate:
                del free[own]
            else:
                unmatched.append(row)
        columns = list(free.values())
        costs = [[d if (d := distances[row][column]) <= gate else _NEVER for column in columns] for row in unmatched]
        for row, column in _pairs(costs):
            if costs[row][column] < _NEVER:
                number, track = true[unmatched[row]].track, tracks[columns[column]].track
                self.switches += self._track_of.get(number, track) != track
                self._track_of[number] = track

"""Tracks over many days: a row for each day, a lane for each person, and a colour for each room."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, timedelta
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from dateutil.tz import tzlocal
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from pirtrack.formats.clock import DAY, EPOCH, Clock
from pirtrack.frames import Frame
from pirtrack.plotting.canvas import FAINT, INK

FEWEST_DAYS, MOST_DAYS = 1.5, 62
GAP_LANES = 0.8
ROOM_COLOURS = (
    *("#3d6fb0", "#f0a030", "#2ca07a", "#d1495b", "#8fc7e8", "#8e63b5"),
    *("#e8d44d", "#8c6d31", "#f2a7c3", "#1d3557", "#a5d178", "#00868b"),
)
OTHER_ROOMS = "#b4bac4"


class _Stay(NamedTuple):
    """Times are on the local clock."""

    lane: int
    room: str
    start: float
    end: float


class DayChart:
    def __init__(self, frames: Sequence[Frame], clock: Clock) -> None:
        if clock.zone == UTC:  # as Home Assistant exports it, wherever the home is
            clock = Clock(True, tzlocal())
        local = [(clock.moment(frame.time).replace(tzinfo=None) - EPOCH).total_seconds() for frame in frames]
        names = {person.track: person.name for frame in frames for person in frame.people if person.name}
        self._names = {track: name for track, name in names.items() if name != "stranger"}
        self._named = sorted({*self._names.values()})
        self._stays = [*_cut_at_midnight(self._find_stays(frames, np.maximum.accumulate(local).tolist()))]
        self._days = range(int(local[0] // DAY), int(max(local) // DAY) + 1)
        lanes = np.ones(len(self._days))
        for stay in self._stays:
            lanes[self._row(stay)] = max(lanes[self._row(stay)], stay.lane + 1)
        self._tops = np.append(0, np.cumsum(lanes + GAP_LANES))
        self._zone = clock.moment(frames[0].time).tzname()
        self.height = min(1.4 + max(0.11 * self._tops[-1], 0.26 * len(self._days)), 16)
        """In inches."""

    def _row(self, stay: _Stay) -> int:
        return int(stay.start // DAY) - self._days[0]

    @staticmethod
    def suits(frames: Sequence[Frame], clock: Clock) -> bool:
        return clock.dated and bool(frames) and FEWEST_DAYS <= (frames[-1].time - frames[0].time) / DAY <= MOST_DAYS

    def _find_stays(self, frames: Sequence[Frame], local: list[float]) -> Iterator[_Stay]:
        """Each name has a lane. Any other track keeps the first lane that was free when it began."""
        lanes: dict[int, int] = {}
        going: dict[tuple[int, str], float] = {}
        for frame, time in zip([*frames[:-1], Frame(0)], local, strict=True):
            lanes = {person.track: lanes[person.track] for person in frame.people if person.track in lanes}
            for track in (person.track for person in frame.people if person.track not in lanes):
                own = [self._named.index(self._names[track])] if track in self._names else []
                free = (lane for options in (own, count(len(self._named))) for lane in options)
                lanes[track] = next(lane for lane in free if lane not in lanes.values())
            here = {(lanes[person.track], person.room): time for person in frame.people if person.room}
            yield from (_Stay(*key, going[key], time) for key in going if key not in here)
            going = {key: going.get(key, time) for key in here}

    def draw(self, axes: Axes) -> list[Patch]:
        """Returns the legend's entries: the rooms, by the time spent in them."""
        hours = defaultdict[str, float](float)
        for stay in self._stays:
            hours[stay.room] += (stay.end - stay.start) / 3600
        colours = dict(zip(sorted(hours, key=lambda room: -hours[room]), ROOM_COLOURS, strict=False))
        boxes = []
        for stay in self._stays:
            left, top = stay.start % DAY / 3600, self._tops[self._row(stay)] + GAP_LANES / 2 + stay.lane
            right, bottom = left + (stay.end - stay.start) / 3600, top + 0.9
            boxes.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        fills = [colours.get(stay.room, OTHER_ROOMS) for stay in self._stays]
        axes.add_collection(PolyCollection(boxes, facecolors=fills, linewidths=0), autolim=False)
        self._label(axes)
        others = [Patch(color=OTHER_ROOMS, label="other rooms")] * (len(hours) > len(colours))
        return [Patch(color=colour, label=f"{room}, {hours[room]:.0f} h") for room, colour in colours.items()] + others

    def _label(self, axes: Axes) -> None:
        axes.set(xlim=(0, 24), ylim=(self._tops[-1], 0))
        axes.set_xticks(range(0, 25, 3), [f"{hour:02}:00" for hour in range(0, 25, 3)])
        axes.set_yticks(
            (self._tops[:-1] + self._tops[1:]) / 2, [f"{EPOCH + timedelta(day):%a %d %b}" for day in self._days]
        )
        axes.set_yticks(self._tops, minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(axis="y", which="minor", color=FAINT)
        axes.grid(axis="x", color=FAINT)
        lanes = f"From the top: {', '.join(self._named)}, then anyone else." if self._named else "A lane is one person."
        zone = f" Times are in {self._zone}." if self._zone else ""
        axes.set_title(f"{lanes} White is out.{zone}", loc="left", fontsize=9, color=INK)


def _cut_at_midnight(stays: Iterable[_Stay]) -> Iterator[_Stay]:
    for lane, room, start, end in stays:
        midnights = np.arange(start // DAY + 1, end / DAY) * DAY
        yield from (_Stay(lane, room, *part) for part in pairwise([start, *midnights, end]))

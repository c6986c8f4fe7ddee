"""Tracks as a picture: paths on the floor plan, and a timeline of rooms or of days."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D

from pirtrack.formats.clock import Clock
from pirtrack.frames import Frame
from pirtrack.plotting.canvas import COLOURS, FAINT, INK, picture, thinning_step, time_axis
from pirtrack.plotting.days import DayChart
from pirtrack.site import Site

MAX_FRAMES = 20_000
MAX_TIMELINE_ROOMS = 40
_BACKING = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1.5}


class Sketch:
    """Enough frames for a picture, evenly spread over however many there are."""

    def __init__(self, frames: Iterable[Frame] = ()) -> None:
        self.frames: list[Frame] = []
        deque(self.noting(frames), maxlen=0)

    def noting(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Passes every frame on."""
        for frame in frames:
            if len(self.frames) > 1 and self.frames[-2].people == self.frames[-1].people:
                self.frames.pop()  # it only marked how far the time had come
            self.frames.append(Frame(frame.time, frame.people))
            if len(self.frames) > 2 * MAX_FRAMES:
                step = thinning_step(frame.time - self.frames[0].time, MAX_FRAMES)
                self.frames = [self.frames[0], *{kept.time // step: kept for kept in self.frames[1:]}.values()]
            yield frame


class _Visit(NamedTuple):
    track: int
    room: str
    lane: int
    start: float
    end: float


def plot_tracks(
    site: Site,
    frames: Iterable[Frame],
    path: str | Path,
    truth: Iterable[Frame] | None = None,
    clock: Clock | None = None,
) -> None:
    """The floor plan is drawn where the tracks have positions. The truth, if given, is grey."""
    found, true = Sketch(frames).frames, Sketch(truth or ()).frames
    floors = [floor for room in site.rooms if (floor := site.floor(room.name))]
    placed = any(person.x is not None for frame in (*found, *true) for person in frame.people)
    visits, true_visits = _visits(found), _visits(true)
    rooms = _busiest_rooms(site, [*visits, *true_visits])
    days = DayChart(found, clock) if clock and not true and DayChart.suits(found, clock) else None
    timeline_height = days.height if days else 1.1 + 0.32 * len(rooms)
    plan_height = 0.0
    if floors and placed:
        left, bottom, right, top = shapely.total_bounds(floors)
        plan_height = float(np.clip(8 * (top - bottom) / (right - left), 3, 6.5))
    with picture(path, 9, plan_height + timeline_height + 0.4) as figure:
        figure.suptitle(site.name, x=0.01, ha="left", fontsize=12)
        if plan_height:
            parts = figure.add_gridspec(2, height_ratios=[plan_height, timeline_height])
            plan, timeline = (figure.add_subfigure(parts[row]).subplots() for row in (0, 1))
            draw_site(plan, site)
            _draw_paths(plan, true, grey=True)
            _draw_paths(plan, found, grey=False)
        else:
            timeline = figure.subplots()
        handles: Sequence[Artist]
        if days:
            handles = days.draw(timeline)
        else:
            times = [frame.time for frame in (*found, *true)] or [0.0]
            unit = time_axis(timeline, clock or Clock(), min(times), max(times))
            _draw_timeline(timeline, rooms, visits, true_visits, unit)
            handles = _legend(found, bool(true))
        if handles:
            figure.legend(handles=handles, loc="outside lower center", ncols=5 if days else 7)


def draw_site(axes: Axes, site: Site) -> None:
    """Walls, doors, zones and sensors, to scale."""
    for room in site.rooms:
        if floor := site.floor(room.name):
            axes.fill(*floor.exterior.xy, facecolor="#fafbfc", edgecolor=INK, linewidth=1.8, zorder=0)
            if 1 < len(site.rooms) <= MAX_TIMELINE_ROOMS:
                x, y = min(floor.exterior.coords, key=lambda corner: corner[0] - corner[1])
                place = {"xytext": (5, -5), "textcoords": "offset points", "va": "top"}
                axes.annotate(room.name, (x, y), color=INK, bbox=_BACKING, zorder=5, **place)  # type: ignore[arg-type]
    for door in site.doors:
        walls = [floor.exterior for name in door.joins if name in site.room_named and (floor := site.floor(name))]
        if door.at and walls:
            opening = shapely.union_all(walls).intersection(shapely.Point(door.at).buffer(door.width / 2))
            for part in shapely.get_parts(opening) if not opening.is_empty else ():
                axes.plot(*part.xy, color=FAINT, linewidth=2.6, solid_capstyle="butt", zorder=1)
    for zone in site.zones:
        axes.plot(*zone.shape.exterior.xy, color="#b4bac4", linewidth=0.7, linestyle=(0, (4, 3)), zorder=0.5)
        if len(site.zones) <= MAX_TIMELINE_ROOMS:
            x, y = zone.shape.point_on_surface().coords[0]
            axes.text(x, y, zone.name, ha="center", va="center", color="#8a919d", fontsize=8, zorder=1)
    if spots := [sensor.position[:2] for sensor in site.sensors if sensor.position]:
        xs, ys = np.transpose(spots)
        axes.scatter(xs, ys, marker="D", s=22, color=INK, edgecolor="white", zorder=4)
    axes.set(aspect="equal", xlabel="metres")


def _colour(track: int) -> str:
    return COLOURS[(track - 1) % len(COLOURS)]


def _draw_paths(axes: Axes, frames: Sequence[Frame], grey: bool) -> None:
    paths: list[tuple[int, list[tuple[float, float]]]] = []
    going: dict[int, list[tuple[float, float]]] = {}
    for frame in frames:
        before, going = going, {}
        for person in frame.people:
            if person.x is not None and person.y is not None:
                if person.track not in before:
                    paths.append((person.track, []))
                going[person.track] = before.get(person.track, paths[-1][1])
                going[person.track].append((person.x, person.y))
    if not paths:
        return
    metres = sum(shapely.LineString(points).length for _, points in paths if len(points) > 1)
    ink = float(np.clip(15 / math.sqrt(metres + 1), 0.15, 0.9))  # long recordings fade into a map of where people go
    colours = ["#aab0ba" if grey else _colour(track) for track, _ in paths]
    lines = [np.array(points) for _, points in paths]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1.1, alpha=ink, zorder=2))
    if not grey:
        xs, ys = np.transpose([line[-1] for line in lines])
        axes.scatter(xs, ys, s=36, c=colours, edgecolor="white", zorder=4.5)


def _visits(frames: Sequence[Frame]) -> list[_Visit]:
    """People who share a room get lanes of their own."""
    visits: list[_Visit] = []
    going: dict[tuple[int, str], tuple[int, float]] = {}
    for frame in (*frames, *(Frame(last.time) for last in frames[-1:])):
        here = [(person.track, person.room) for person in frame.people if person.room]
        visits += [_Visit(*key, *going.pop(key), frame.time) for key in going.keys() - here]
        for key in here:
            if key not in going:
                taken = {lane for (_, room), (lane, _) in going.items() if room == key[1]}
                going[key] = next(lane for lane in count() if lane not in taken), frame.time
    return visits


def _busiest_rooms(site: Site, visits: Sequence[_Visit]) -> list[str]:
    seconds = dict.fromkeys(site.room_named, 0.0)
    for visit in visits:
        seconds[visit.room] = seconds.get(visit.room, 0) + visit.end - visit.start
    busiest = sorted(seconds, key=lambda room: -seconds[room])[:MAX_TIMELINE_ROOMS]
    return [room for room in seconds if room in busiest]


def _draw_timeline(axes: Axes, rooms: list[str], visits: list[_Visit], true: list[_Visit], unit: float) -> None:
    rows = {room: row for row, room in enumerate(rooms)}
    for own, top, height in ((visits, -0.4, 0.55 if true else 0.8), (true, 0.2, 0.2)):
        lanes, boxes, colours = Counter[str](), [], []
        for visit in own:
            lanes[visit.room] = max(lanes[visit.room], visit.lane + 1)
        for track, room, lane, start, end in own:
            if room in rows:
                upper, lower = rows[room] + top + height / lanes[room] * np.array([lane, lane + 0.9])
                boxes.append([(start / unit, upper), (end / unit, upper), (end / unit, lower), (start / unit, lower)])
                colours.append("#aab0ba" if own is true else _colour(track))
        axes.add_collection(PolyCollection(boxes, facecolors=colours, edgecolors="face", linewidths=0.2), autolim=False)
    axes.set_yticks(range(len(rooms)), rooms)
    axes.set_yticks(np.arange(len(rooms)) - 0.5, minor=True)
    axes.set_ylim(len(rooms) - 0.5, -0.5)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color=FAINT)


def _legend(frames: Sequence[Frame], with_truth: bool) -> list[Line2D]:
    """Tracks are listed only while each has a colour of its own."""
    labels: dict[int, str] = {}
    for frame in frames:
        for person in frame.people:
            labels[person.track] = person.name or labels.get(person.track, f"track {person.track}")
    entries = [(_colour(track), label) for track, label in sorted(labels.items())]
    entries = entries if len(dict(entries)) == len(entries) else []
    return [
        Line2D([], [], color=c, linewidth=3, label=label) for c, label in entries + [("#aab0ba", "truth")] * with_truth
    ]

"""The three stages joined for a site: readings go through them in time order, and frames come out."""

from __future__ import annotations

import heapq
import math
from bisect import bisect_left, bisect_right
from itertools import groupby
from operator import itemgetter
from typing import Any

from pirtrack.frames import Frame
from pirtrack.readings import Event, Readings
from pirtrack.signal.health import Health
from pirtrack.site import Site
from pirtrack.tracking.analog_feed import AnalogFeed, Sight
from pirtrack.tracking.association.tracks import Tracks
from pirtrack.tracking.estimator import RoomEstimator
from pirtrack.tracking.occupancy.decision import Step
from pirtrack.tracking.occupancy.occupancy import Occupancy

BATCH = 2000
"""Events between two runs of the network. It bounds the memory, and changes no result."""
_time = itemgetter(0)


class Home:
    def __init__(self, site: Site, people: int | None, rooms: dict[str, RoomEstimator]) -> None:
        self._feeds = [AnalogFeed(site, room, estimator) for room, estimator in rooms.items()]
        sensors = (*(s for s in site.sensors if s.kind != "analog"), *(feed.sensor for feed in self._feeds))
        self._occupancy = Occupancy(site.model_copy(update={"sensors": sensors}), people, rooms)
        self._tracks = Tracks(site)
        self._waiting: list[Event | Sight] = []
        self._corrections: list[tuple[str | None, int]] = []
        self._last = Frame(-math.inf)
        self._settled: float | None = None
        """Every frame before this time has been given."""
        self._saved_at: float | None = None

    def update(self, readings: Readings, until: float, finishing: bool = False) -> list[Frame]:
        """Analog rooms answer late, and events wait for them."""
        self._waiting += readings.events
        if self._settled is None:
            must_speak = (self._saved_at is not None or self._corrections) and until > -math.inf
            if not must_speak and readings.start == math.inf:
                return []
            self._begin(min(readings.start, until - 1e-3) if must_speak else readings.start)
        if self._feeds:
            self._waiting += [news for feed in self._feeds for news in feed.update(readings, until)]
            self._waiting.sort(key=self._order)
            until = until if finishing else min(until, *(feed.estimator.settled for feed in self._feeds))
        waiting, frames, done, due = self._waiting, [], 0, bisect_left(self._waiting, until, key=_time)
        while done + BATCH < due and (end := bisect_right(waiting, waiting[done + BATCH].time, key=_time)) < due:
            frames += self._run(waiting[done:end], waiting[end].time)
            done = end
        frames += self._run(waiting[done:due], until)
        del waiting[:due]
        return frames

    def _order(self, news: Event | Sight) -> tuple[float, str]:
        """What analog rooms say of one time comes after its events, however the readings were cut."""
        own = (feed.room for feed in self._feeds if news[1] == feed.sensor.id)
        return news.time, news.room if isinstance(news, Sight) else next(own, "")

    def _begin(self, time: float) -> None:
        self._settled = time
        self._occupancy.begin(time, self._saved_at, self._tracks.counts())
        for correction in self._corrections:
            self._occupancy.correct(time, *correction)

    def _run(self, news: list[Event | Sight], until: float) -> list[Frame]:
        occupancy, spots, firings, sights = self._occupancy, self._tracks.spots.of_sensor, [], []
        for kind, run in groupby(news, type):
            if kind is Event:
                firings += occupancy.take(run, -math.inf)  # type: ignore[arg-type]
                continue
            for sight in run:
                occupancy.take((), sight.time)
                occupancy.count(sight.time, sight.room, len(sight.people))  # type: ignore[union-attr]
                sights.append(sight)
        occupancy.take((), until)
        placed = [(time, spots[sensor]) for time, sensor in firings if sensor in spots]
        items = heapq.merge(sights, occupancy.steps(until), placed, key=_time)
        self._settled = max(until, self._settled or until)
        return [frame for time, own in groupby(items, _time) if (frame := self._frame(time, own))]

    def _frame(self, time: float, items: Any) -> Frame | None:
        """None where it would say nothing new."""
        decision, tracks, last, keeps_pace = self._occupancy.decision, self._tracks, self._last, False
        changed = dict.fromkeys(tracks.counts(), 0) if not last.rooms else {}
        for item in items:
            if type(item) is Step:
                changed |= decision.take(item)
            elif type(item) is Sight:
                tracks.see(*item)
                decision.seen[item.room] = len(item.people)
                keeps_pace |= bool(item.people)
            else:
                tracks.fire(*item)
        if changed:
            tracks.seat(time, changed)
        self._last = frame = Frame(time, tracks.people(), decision.confidence, decision.rooms)
        return frame if keeps_pace or frame.rooms is not last.rooms or frame[1:3] != last[1:3] else None

    def correct(self, room: str | None, count: int) -> None:
        for feed in self._feeds:
            if feed.room == room or (room is None and feed.count > count):
                feed.estimator.correct(count)
        if self._settled is None:
            self._corrections.append((room, count))
        else:
            self._occupancy.correct(self._settled, room, count)

    def health(self) -> dict[str, Health]:
        return self._occupancy.monitor.health()

    def state(self) -> dict[str, Any]:
        time = self._saved_at if self._settled is None else self._settled
        return {"time": time, **self._tracks.state(), **self._occupancy.state()}

    def restore(self, state: dict[str, Any]) -> None:
        if state["time"] is not None:
            self._saved_at = float(state["time"])
            self._tracks.restore(state)
            self._occupancy.restore(state)

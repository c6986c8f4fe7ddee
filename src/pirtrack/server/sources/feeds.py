"""Sources that are asked for their readings, and so can run at any speed: a recording and the simulator."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions
from pirtrack.frames import Frame
from pirtrack.server.sources.inbox import Inbox
from pirtrack.site import Site

if TYPE_CHECKING:
    from pirtrack.simulation.world import World


class Feed(Protocol):
    def begin(self, site: Site | None, now: float, history_end: float) -> float:
        """Get ready, and say at what time the server's clock should start."""

    def use(self, site: Site) -> None:
        """The site has changed."""

    def advance(self, inbox: Inbox, until: float) -> bool:
        """Deliver everything up to a time, or more. False once there is nothing left."""


class Replay:
    """Recordings, shifted to begin now. With `keep_dates`, dates stay if they have an offset and the history allows."""

    def __init__(self, paths: Sequence[Path], keep_dates: bool = True, times: TimeOptions | None = None) -> None:
        self._paths, self._keep_dates, self._times = paths, keep_dates, times or TimeOptions()

    def begin(self, site: Site | None, now: float, history_end: float) -> float:
        from pirtrack.formats.recording import read_recording

        recording = read_recording(*self._paths, site=site if site and site.sensors else None, **self._times._asdict())
        stretches = (readings for readings in recording if readings.end > -math.inf)
        first = next(stretches)
        self._stretches, self._reached = chain([first], stretches), -math.inf
        start = min(first.start, first.end)
        if self._keep_dates and recording.clock.zone and history_end < start < now:
            self._shift = 0
            return math.floor(start)
        # Whole seconds keep the frames where `track` puts them.
        self._shift = math.ceil(now - start)
        return now

    def use(self, site: Site) -> None:
        pass

    def advance(self, inbox: Inbox, until: float) -> bool:
        try:
            while self._reached <= until:
                if (readings := next(self._stretches, None)) is None:
                    return False
                inbox.put_recorded("replay", readings, self._shift)
                self._reached = readings.end + self._shift
        except (InputError, OSError) as error:
            inbox.troubles.report("replay", f"The replay has stopped: {error}")
            return False
        return True


class Simulation:
    """A simulated world on the server's site. `populate` puts people into it, again whenever the site changes."""

    STRETCH_S = 0.4

    def __init__(self, seed: int = 0, populate: Callable[[World], object] = lambda world: world.populate(2)) -> None:
        self._seed, self._populate = seed, populate
        self._world: World | None = None
        self._reached: float | None = None
        self._shift = self._now = 0.0
        self._truths: deque[Frame] = deque(maxlen=30)
        self._lock = threading.Lock()

    @property
    def truth(self) -> Frame:
        """Where people really are."""
        with self._lock:
            past = [frame for frame in self._truths if frame.time <= self._now]
        return past[-1] if past else Frame(self._now)

    @contextmanager
    def steering(self) -> Iterator[World]:
        with self._lock:
            if self._world is None:
                raise InputError("there is no site to simulate yet")
            yield self._world

    def begin(self, site: Site | None, now: float, history_end: float) -> float:
        if site:
            self.use(site)
        return now

    def use(self, site: Site) -> None:
        from pirtrack.simulation.world import World

        world = World(site, self._seed)
        self._populate(world)
        with self._lock:
            self._world, self._reached = world, None

    def advance(self, inbox: Inbox, until: float) -> bool:
        with self._lock:
            self._now = until
            if self._world and self._reached is None:
                self._reached = self._shift = math.ceil(inbox.until * 10) / 10
            while self._world and self._reached is not None and self._reached <= until:
                readings, truths = self._world.advance(max(until - self._reached, self.STRETCH_S))
                inbox.put_recorded("simulator", readings, self._shift)
                self._truths.extend(frame._replace(time=frame.time + self._shift) for frame in truths)
                self._reached = readings.end + self._shift
        return True

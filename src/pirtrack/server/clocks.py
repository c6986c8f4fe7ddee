"""One clock for the server, and how nodes' own clocks are brought onto it."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

DRIFT = 0.01
"""The most that two clocks may differ in rate. An Uno's ceramic resonator is within 0.5%."""
RESYNC_S = 3.0
LATE_S, LATE_FOR_S = 0.2, 2.0
"""A node has lost time if one message is RESYNC_S late, or if all are LATE_S late for LATE_FOR_S."""


class MachineClocks(NamedTuple):
    wall: Callable[[], float] = time.time
    """The date, which can be wrong, and be set at any moment."""
    steady: Callable[[], float] = time.monotonic


class ServerClock:
    """Seconds since the epoch, counted on the steady clock, so that no duration depends on the date.

    Following the wall clock, it runs up to DRIFT fast or slow until they meet. It steps only when told to.
    """

    def __init__(self, start: float, follows_wall: bool, machine: MachineClocks = MachineClocks()) -> None:  # noqa: B008
        self.machine, self._follows_wall = machine, follows_wall
        self._time, self._tick = start, machine.steady()
        self._lock = threading.Lock()

    def now(self) -> float:
        with self._lock:
            tick = self.machine.steady()
            elapsed, self._tick = tick - self._tick, tick
            self._time += elapsed
            if self._follows_wall:
                self._time += min(max(self.machine.wall() - self._time, -DRIFT * elapsed), DRIFT * elapsed)
            return self._time

    def lag(self) -> float:
        """How far the wall clock is ahead, if it is followed."""
        now = self.now()
        return self.machine.wall() - now if self._follows_wall else 0.0

    def skip(self, seconds: float) -> None:
        with self._lock:
            self._time += seconds


class NodeClock:
    """Maps a node's time to the server's.

    A message is never early, so the quickest of the recent messages gives the offset between the two clocks.
    """

    def __init__(self) -> None:
        self._offset = math.inf
        self._arrival = self._last_punctual = 0.0

    def to_server(self, node_time: float, arrival: float) -> float:
        """When something happened that the node stamped with `node_time`, and that came in at `arrival`."""
        seen = arrival - node_time
        expected = self._offset + DRIFT * (arrival - self._arrival)
        if seen > expected + RESYNC_S or self._arrival > self._last_punctual + LATE_FOR_S:
            expected = seen
        if seen < expected + LATE_S:
            self._last_punctual = arrival
        self._offset = min(seen, expected)
        self._arrival = arrival
        return node_time + self._offset

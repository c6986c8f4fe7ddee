"""The tracker of one room with analog sensors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.signal.conditioning import Conditioner
from pirtrack.signal.health import Health
from pirtrack.signal.resampling import PATIENCE_STEPS, STEP_S, steps_complete
from pirtrack.site import Site
from pirtrack.tracking.perception.counting import Counter
from pirtrack.tracking.perception.layout import lay_out
from pirtrack.tracking.perception.matching import Matcher
from pirtrack.tracking.perception.network import Belief, RoomNetwork
from pirtrack.tracking.perception.optics import Optics
from pirtrack.tracking.perception.roster import Roster
from pirtrack.tracking.perception.shapes import LAG_STEPS
from pirtrack.tracking.perception.specialist import Specialist

_BLIND_STEPS = PATIENCE_STEPS - 10
"""With no usable sensor, people are kept for this long: just under the time for which steps keep coming."""


def _frame_time(step: int) -> float:
    return round((step + 1 - LAG_STEPS) * STEP_S, 3)


class AnalogRoom:
    """Signals are conditioned, the network turns them into a belief, and that is counted and placed.

    With `optics` from a calibration walk, the room's own network and matching the waveforms sharpen the belief.
    """

    def __init__(self, site: Site, room: str, people: int | None = None, optics: Optics | None = None) -> None:
        self.settled = -math.inf
        self._people = people
        layout, sensors = lay_out(site, room), site.analog_rooms[room]
        self._specialist = Specialist(optics.specialist) if optics and optics.specialist.size else None
        self._matcher = None
        if optics:
            self._matcher = Matcher(layout, optics)
            sensors = tuple(sensors[index] for index in optics.wiring)
        self._conditioner = Conditioner({sensor.id: sensor.full_scale for sensor in sensors})
        self._network = RoomNetwork(layout, people)
        self._counter = Counter()
        self._roster = Roster(site, room, layout, fixed=people is not None)
        self._belief: Belief | None = None
        self._blind_steps = 0
        self._previous: Frame | None = None
        self._start = math.inf
        self._must_speak = False

    def update(self, readings: Readings, until: float) -> list[Frame]:
        if not math.isfinite(until):
            return []
        if self._start == math.inf:
            self._start = min(readings.start, until)
        if self._must_speak:  # there are people to report, even if no sensor is heard
            self._conditioner.resampler.wake(min(readings.start, until))
            self._must_speak = False
        frames = []
        for block in self._conditioner.update(readings.signals, until):
            for step, news in enumerate(zip(block.swings, block.levels, block.usable, strict=True), block.first_step):
                self._step(*news)
                frame = Frame(_frame_time(step), self._roster.people(), self._counter.confidence)
                if frame.time >= self._start and self._is_news(frame):
                    frames.append(frame)
                    self._previous = frame
        self.settled = _frame_time(steps_complete(until))
        return frames

    def _step(self, swings: np.ndarray, levels: np.ndarray, usable: np.ndarray) -> None:
        self._blind_steps = 0 if usable.any() else self._blind_steps + 1
        if self._blind_steps == _BLIND_STEPS and self._people is None:
            self._roster.correct(0, None)
            self._network.forget()
            self._counter = Counter()
        if self._blind_steps and (self._people is None or self._belief):
            return
        belief = self._network.step(swings, usable)
        count = self._counter.follow(belief) if self._people is None else self._people
        if self._specialist and count:
            belief = self._specialist.sharpen(belief, self._network.windows)
        self._belief = self._matcher.sharpen(belief, count, swings, levels, usable) if self._matcher else belief
        sleepers = len(self._roster.asleep)
        self._roster.follow(self._belief, count)
        if count == 1 and len(self._roster.asleep) < sleepers and self._people is None:
            self._network.tell(1)  # or it takes motion that starts far from any door for a cat's
        if self._roster.drop_stale():
            self._insist()

    def _insist(self) -> None:
        """The roster knows better than the network how many are awake."""
        self._network.tell(len(self._roster.awake))
        self._counter.reset(len(self._roster.awake))

    def _is_news(self, frame: Frame) -> bool:
        if frame.people or self._previous is None or self._previous.people:
            return True
        return abs((frame.confidence or 0) - (self._previous.confidence or 0)) > 0.1

    def correct(self, count: int) -> None:
        if self._people is None:
            self._roster.correct(count, self._belief)
            self._insist()
            self._blind_steps, self._must_speak = 0, True

    def health(self) -> dict[str, Health]:
        return self._conditioner.health()

    def state(self) -> dict[str, Any]:
        return self._roster.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._roster.restore(state)
        if self._people is not None:
            del self._roster.asleep[self._people :]
        self._must_speak = True

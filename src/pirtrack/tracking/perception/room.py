"""The tracker of one room with analog sensors."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from pirtrack.frames import LIT, Frame, RoomState
from pirtrack.readings import Readings
from pirtrack.signal.conditioning import Conditioner
from pirtrack.signal.health import Health
from pirtrack.signal.loudness import Loudness, LoudnessMeter
from pirtrack.signal.resampling import PATIENCE_STEPS, STEP_S, steps_complete
from pirtrack.site import Site
from pirtrack.tracking.perception.counting import Counter
from pirtrack.tracking.perception.evidence import Summariser
from pirtrack.tracking.perception.layout import lay_out
from pirtrack.tracking.perception.network import Belief, RoomNetwork
from pirtrack.tracking.perception.placing import Placer
from pirtrack.tracking.perception.shapes import LAG_STEPS

_BLIND_STEPS = PATIENCE_STEPS - 10  # with no usable sensor, people are kept until just before steps stop coming
_UNMOVED_S, _ASLEEP_S = 3600.0, 12 * 3600.0
"""Draughts pass for faint fidgets, so a room empties after this long without plain motion; and with a sleeper."""
_WARMING_STEPS = 20  # after a restart, the network's first answers are guesses, and would drive sitters out
_VOUCHED_S = 3600.0
_RESTING = 60  # someone in a place to rest may sleep, so a quiet counts this many times less against them
_LIGHT_OFF = 0.1  # the chance under which a room that is lit goes dark


def _frame_time(step: int) -> float:
    return round((step + 1 - LAG_STEPS) * STEP_S, 3)


class AnalogRoom:
    """The perception network says who moves where, the slow stage keeps the count, and tracks are placed on both."""

    def __init__(self, site: Site, room: str, people: int | None = None, wiring: Iterable[int] = ()) -> None:
        self.settled = -math.inf
        self._room, self._people = room, people
        self._layout = layout = lay_out(site, room)
        sensors = [site.analog_rooms[room][index] for index in wiring] or site.analog_rooms[room]
        self._conditioner = Conditioner({sensor.id: sensor.full_scale for sensor in sensors})
        self._meter, self._summariser = LoudnessMeter(len(sensors)), Summariser(layout)
        self._network, self._counter = RoomNetwork(layout, people), Counter(layout.walkable.size)
        self._placer = Placer(layout, room, 2 if people is None else 12)  # an unsure count outweighs a centimetre
        zones = [zone for zone in site.zones if zone.shape.intersects(site.floor(room))]
        rest, ignored = (shapely.union_all([z.shape for z in zones if z.use == use]) for use in ("rest", "ignore"))
        self._rest = shapely.contains_xy(rest.buffer(0.3), layout.points.reshape(-1, 2))
        self._ignored = np.flatnonzero(shapely.contains_xy(ignored.buffer(0.35), layout.points.reshape(-1, 2)))
        self._belief: Belief | None = None
        self._previous: Frame | None = None
        self._blind_steps = self._quiets = self._warming = 0
        self._unmoved_s = 0.0
        self._start, self._saved_at, self._vouched_s = math.inf, math.inf, 0.0
        self._must_speak = self._lit = False

    def update(self, readings: Readings, until: float) -> list[Frame]:
        if not math.isfinite(until):
            return []
        frames = []
        if self._start == math.inf:
            self._start = min(readings.start, until)
            if self._must_speak:  # restored
                self._counter.lose_sight(max(self._start - self._saved_at, 0))
                frames.append(frame := self._frame(self._start))
                self._previous = frame
        if self._must_speak:  # there are people to report, even if no sensor is heard
            self._conditioner.resampler.wake(min(readings.start, until))
            self._must_speak = False
        for block in self._conditioner.update(readings.signals, until):
            steps = zip(block.swings, block.levels, block.usable, self._meter.follow(block.swings), strict=True)
            for step, news in enumerate(steps, block.first_step):
                self._step(*news)
                if self._is_news(frame := self._frame(_frame_time(step))):
                    frames.append(frame)
                    self._previous = frame
        self.settled, self._saved_at = _frame_time(steps_complete(until)), until
        return frames

    def _step(self, swings: np.ndarray, levels: np.ndarray, usable: np.ndarray, loudness: Loudness) -> None:
        self._vouched_s -= STEP_S
        self._counter.vouched *= self._vouched_s > 0
        self._blind_steps = 0 if usable.any() else self._blind_steps + 1
        if self._blind_steps:
            self._counter.lose_sight(STEP_S if self._blind_steps < _BLIND_STEPS else math.inf)
            self._lit = False
            return
        self._network.hear(swings)
        belief = self._network.step(usable) if self._summariser.listens(loudness) else None
        if self._people is None:
            if belief and len(self._ignored) and belief.movers[self._ignored].sum() > 0.5:
                belief, loudness = None, loudness._replace(peaks=loudness.noises)
            self._count(loudness, belief)
        if belief:
            count = self._counter.count if self._people is None else self._people
            self._belief = self._sharpen(belief, count, swings, levels, usable)
            density = self._counter.density(self._belief)
            self._placer.resize(count, density)
            if self._people is None:
                self._placer.rouse(belief.movers, 1 - float(belief.moving[0]))
                density = self._placer.held(density)
            self._placer.follow(density, belief.motion, holding=self._people is None)

    def _count(self, loudness: Loudness, belief: Belief | None) -> None:
        self._unmoved_s = 0.0 if belief and belief.moving[0] < 0.2 else self._unmoved_s + STEP_S
        self._warming = -1 if loudness.stirs else self._warming - 1
        if (evidence := self._summariser.add(loudness, belief)) and self._warming < 0:
            self._quiets = 0 if belief else self._quiets + 1
            resting = self._unmoved_s > 20 and self._rest[self._placer.points()].any()
            if not resting or self._quiets % _RESTING == 0:
                self._counter.follow(evidence)
            if self._counter.count and self._unmoved_s > (_ASLEEP_S if resting else _UNMOVED_S):
                self._counter.lose_sight(math.inf)
            anyone = 1 - float(self._counter.chances[0])
            self._lit = anyone > _LIGHT_OFF and (self._lit or (loudness.stirs and anyone > LIT))
        self._lit |= belief is not None and belief.came > 0.5

    def _frame(self, time: float) -> Frame:
        count, confidence, anyone = self._people, 1.0, float(bool(self._people))
        if count is None:
            count, confidence = self._counter.count, self._counter.confidence
            anyone = 1 - float(self._counter.chances[0])
        if count != len(self._placer.people):
            self._placer.resize(count, self._counter.density(self._belief))
        room = RoomState(self._room, count, anyone, self._lit or count > 0)
        return Frame(time, self._placer.people, confidence, (room,))

    def _is_news(self, frame: Frame) -> bool:
        if self._previous is None or frame.time <= self._previous.time:
            return self._previous is None and frame.time >= self._start
        now, was = frame.rooms[0], self._previous.rooms[0]
        return (
            bool(now.count or was.count or now.occupied != was.occupied)
            or abs(now.probability - was.probability) > 0.03
        )

    def _sharpen(self, belief: Belief, count: int, *signals: np.ndarray) -> Belief:
        """A calibrated room knows more."""
        return belief

    def correct(self, count: int) -> None:
        if self._people is None:
            self._placer.resize(count, self._counter.density(self._belief))
            self._counter.reset(count, self._placer.seats())
            self._counter.vouched, self._vouched_s = count, _VOUCHED_S
            self._network.tell(count)
            self._blind_steps, self._unmoved_s, self._must_speak, self._lit = 0, 0.0, True, False

    def health(self) -> dict[str, Health]:
        return self._conditioner.health()

    def state(self) -> dict[str, Any]:
        time = self._saved_at if math.isfinite(self._saved_at) else None
        vouched = [self._counter.vouched, max(self._vouched_s, 0)]
        return self._placer.state() | {"time": time, "chances": self._counter.chances.tolist(), "vouched": vouched}

    def restore(self, state: dict[str, Any]) -> None:
        """Release 0.1 saved only the tracks."""
        self._placer.restore(state)
        self._warming = _WARMING_STEPS
        if self._people is None:
            self._counter.reset(len(self._placer.people), self._placer.seats(), state.get("chances"))
            vouched, seconds = state.get("vouched", (0, 0))
            self._counter.vouched, self._vouched_s = int(vouched), float(seconds)
        self._saved_at, self._must_speak = math.inf if state.get("time") is None else float(state["time"]), True

"""The live tracker. One thread owns it, and every other thread hands that one commands."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from pirtrack.errors import InputError
from pirtrack.frames import Frame
from pirtrack.identity.recogniser import Recogniser
from pirtrack.readings import Readings
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.redating import Move
from pirtrack.server.history.writer import Batch
from pirtrack.server.identities import Names
from pirtrack.server.sources.feeds import Feed
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import log
from pirtrack.tracking.tracker import Tracker
from pirtrack.walk import STRANGER, Sighting

T = TypeVar("T")
Listener = Callable[[Sequence[Frame], Sequence[Sighting]], None]
"""Called on the tracking thread after each step that had news. It must return at once."""

IDLE_S = 0.3
FEED_STEP_S = 0.1
SHORTEST_STEP_S = 0.01
LONGEST_SKIP_S = 60.0
LONGEST_BATCH_S = 600.0
SAVE_EVERY_S = 1.0
SAVE_QUIET_EVERY_S = 5.0
SAVE_STATE_EVERY_S = 20.0
SAVE_STATE_S_PER_ROOM = 0.05
"""The state grows with the site, so a large one is saved less often."""
CLOCK_STEP_S = 5.0
"""If the machine's clock is further ahead than this, it has been set, or the machine has slept."""
FROZEN_S = 600.0
"""With no step for this long, the process did not run, and heard nothing."""
FAULT_SHOWN_S = 60.0


class SavedState(NamedTuple):
    """The namer's part is stored apart, so that forgetting someone need not touch the tracker's."""

    tracker: Any
    namer: Any = None


class TrackingLoop:
    """Public methods may be called from any thread but the tracking thread. Private ones run on that alone."""

    def __init__(self, inbox: Inbox, recorder: Recorder, feed: Feed | None, speed: float) -> None:
        self.frame = Frame(inbox.until - 1)
        self.listeners: list[Listener] = []
        self._inbox, self._recorder, self._feed, self._speed = inbox, recorder, feed, speed
        self._steady = inbox.clock.machine.steady
        self._thread = ThreadPoolExecutor(1, "tracking")
        self._tracker: Tracker | None = None
        self._make_tracker: Callable[[], Tracker] | None = None
        self._recogniser: Recogniser | None = None
        self._started = False
        self._keeps_state = feed is None
        """What a replay or a simulation leaves behind says nothing about the next run."""
        self._state: SavedState | None = None
        self._has_changed = False
        """Since the state was last saved."""
        self._batch = Batch(inbox.until, inbox.until)
        self._stepped = self._saved = self._steady()
        self._state_saved = self._failed = -math.inf

    @property
    def behind_s(self) -> float:
        """How long ago the last step began."""
        return self._steady() - self._stepped

    def resume(self, state: SavedState, frame: Frame | None) -> None:
        """Before the first tracker is installed: go on from an earlier run, and from its last frame if that holds."""
        self._state, self._started, self._batch.held = state, True, frame
        self.frame = (frame or Frame(0, (), 0.0))._replace(time=self.frame.time)

    def install(self, make_tracker: Callable[[], Tracker], renamed: Names) -> bool:
        """Change to a new tracker, which is made while tracking goes on. False if it cannot take the old state."""
        return self._call(self._install, make_tracker, make_tracker(), renamed)

    def recognise_with(self, recogniser: Recogniser, renamed: Mapping[str, str]) -> None:
        self._call(self._recognise_with, recogniser, renamed)

    def with_tracker(self, command: Callable[[Tracker], T]) -> T:
        """Run a command between two steps, and return its result."""

        def run() -> T:
            if self._tracker is None:
                raise InputError("there is no site yet")
            return command(self._tracker)

        return self._call(run)

    def correct(self, room: str | None, count: int) -> None:
        def correct(tracker: Tracker) -> None:
            tracker.correct(room, count)
            self._started = True

        self.with_tracker(correct)

    def take_over(self, state: dict[str, Any]) -> None:
        def take_over(_: Tracker) -> None:
            assert self._make_tracker
            self._restore(self._make_tracker(), SavedState(state))
            self._started = True

        self.with_tracker(take_over)

    def set_clock_back(self, moves: Sequence[Move]) -> None:
        self._call(self._set_clock_back, moves)

    def save(self) -> None:
        """Return once everything that has been tracked is in the history."""
        self._call(self._save)
        self._recorder.with_writer(lambda _: None)

    def step(self) -> tuple[bool, float]:
        """Track what has arrived. Returns whether more is waiting, and the processor time that it took."""
        return self._call(self._step)

    def run(self, stopping: threading.Event) -> None:
        """Ask for a step whenever one is due. Waiting here leaves the tracking thread free for commands."""
        self._stepped = self._steady()
        while not stopping.is_set():
            began = time.monotonic()
            try:
                busy, worked_s = self.step()
            except Exception as error:
                log.exception("A step of the tracker failed.")
                self._call(self._recover, error)
                stopping.wait(1)
                continue
            if self._accelerated:
                self._recorder.with_writer(lambda _: None)  # or the replay would run away from the disk
                time.sleep(max(min(FEED_STEP_S, LONGEST_SKIP_S / self._speed) + began - time.monotonic(), 0.001))
                continue
            # Under a flood, longer steps cost less for each reading.
            pause = min(max(SHORTEST_STEP_S, 2 * worked_s), FEED_STEP_S)
            time.sleep(max(began + pause - time.monotonic(), 0.001))
            if not busy:
                self._inbox.wait(began + (FEED_STEP_S if self._feed else IDLE_S) - time.monotonic())

    def close(self) -> None:
        self._call(self._save)
        self._thread.shutdown()

    def _call(self, command: Callable[..., T], *arguments: object) -> T:
        return self._thread.submit(command, *arguments).result()

    @property
    def _accelerated(self) -> bool:
        return self._feed is not None and self._speed > 1

    def _install(self, make_tracker: Callable[[], Tracker], tracker: Tracker, renamed: Names) -> bool:
        self._save()
        self._make_tracker, self._batch.identities = make_tracker, Names.to_identities(tracker.site)
        self._change_frame(renamed.in_frame)
        self._inbox.bind(tracker.site)
        return self._restore(tracker, self._state)

    def _restore(self, tracker: Tracker, state: SavedState | None) -> bool:
        assert self._make_tracker and self._recogniser and tracker.namer
        tracker.namer.use(self._recogniser)
        try:
            if state:
                tracker.restore(state.tracker)
            if state and state.namer:
                tracker.namer.restore(state.namer)
        except InputError as error:
            log.warning("Starting afresh: %s", error)
            self._restore(self._make_tracker(), None)
            return False
        self._tracker = tracker
        if state is None and self.frame.people:
            # A fresh tracker may be silent for long, and until then nothing is known.
            self._show([Frame(max(self.frame.time + 0.001, self._inbox.until - 1), (), 0.0)], [])
        return True

    def _recognise_with(self, recogniser: Recogniser, renamed: Mapping[str, str]) -> None:
        self._recogniser, people = recogniser, recogniser.names
        if self._tracker and self._tracker.namer:
            self._tracker.namer.use(recogniser, renamed)
            people = self._tracker.namer.names
        known = {name: name for name in [*people, STRANGER]} if people else {}
        names = known | {old: known.get(new) for old, new in renamed.items()}
        self._change_frame(
            lambda frame: frame._replace(people=tuple(p._replace(name=names.get(p.name or "")) for p in frame.people))
        )

    def _change_frame(self, change: Callable[[Frame], Frame]) -> None:
        """A name that has changed or gone leaves the present frame at once, since the next may be hours away."""
        self._batch.held = self._batch.held and change(self._batch.held)
        if (frame := change(self.frame)) != self.frame:
            self.frame = frame
            self._notify([frame], [])

    def _show(self, frames: Sequence[Frame], sightings: Sequence[Sighting]) -> None:
        self.frame = frames[-1] if frames else self.frame
        self._batch.frames += frames
        self._batch.sightings += sightings
        self._notify(frames, sightings)

    def _notify(self, frames: Sequence[Frame], sightings: Sequence[Sighting]) -> None:
        for listener in tuple(self.listeners):
            listener(frames, sightings)

    def _save(self, with_state: bool = True) -> None:
        if not (self._tracker and self._tracker.namer and self._started):
            return
        batch, self._saved = self._batch, self._steady()
        batch.start = min(batch.start, batch.end)
        self._batch = Batch(batch.end, batch.end, self.frame, identities=batch.identities)
        if with_state:
            self._state, self._state_saved = SavedState(self._tracker.state(), self._tracker.namer.state()), self._saved
            self._has_changed = False
            batch.conditions = {sensor: health.condition for sensor, health in self._tracker.health().items()}
            batch.notes = self._state._asdict() if self._keeps_state else {}
        self._recorder.record(batch)

    def _step(self) -> tuple[bool, float]:
        worked, inbox, clock = time.thread_time(), self._inbox, self._inbox.clock
        idle_s, self._stepped = self.behind_s, self._steady()
        if self._accelerated:
            clock.skip(min((self._speed - 1) * max(idle_s, 1e-6), LONGEST_SKIP_S))
        elif (lag := clock.lag()) > CLOCK_STEP_S or idle_s > FROZEN_S:
            self._save()
            if lag > CLOCK_STEP_S:
                log.info("The machine's clock has gone %.0f s ahead. That time counts as downtime.", lag)
                inbox.shift(int(lag))
            self._restart(self._state)
        now = clock.now()
        if self._feed and not self._feed.advance(inbox, now):
            self._feed = None
            log.info("The replay has ended.")
        busy = self._track(inbox.take(now))
        if self._stepped > self._failed + FAULT_SHOWN_S:
            inbox.troubles.clear("tracking")
        return busy, time.thread_time() - worked

    def _set_clock_back(self, moves: Sequence[Move]) -> None:
        self._save()
        self._recorder.with_writer(lambda writer: writer.move_back(moves))
        self._inbox.shift(-sum(move.seconds for move in moves))
        self._restart(self._state and self._state._replace(namer=None))

    def _restart(self, state: SavedState | None) -> None:
        """After a time that was not watched, as if the server had been stopped."""
        self.frame = Frame(self._inbox.until - 1, (), 0.0)
        self._batch = Batch(math.inf, self._inbox.until, identities=self._batch.identities)
        self._notify([self.frame], [])
        if self._make_tracker:
            self._restore(self._make_tracker(), state)

    def _track(self, readings: Readings) -> bool:
        """Track one stretch. Returns whether the next should follow without waiting for more readings."""
        batch, tracker = self._batch, self._tracker
        has_readings = bool(readings.signals or readings.events)
        # A fresh run begins with its first reading, as its recording will.
        if not self._started or batch.start == math.inf:
            self._started, batch.start = self._started or has_readings, min(readings.start, readings.until)
        batch.end = readings.until
        if not (tracker and tracker.namer and self._started):
            return False
        if has_readings:
            batch.readings.append(readings)
        frames = [frame for frame in tracker.update(readings) if frame.time > self.frame.time]
        if (sightings := tracker.namer.sightings()) or frames:
            self._show(frames, sightings)
        now = self._steady()
        due = self._saved + (SAVE_EVERY_S if batch.readings or batch.frames else SAVE_QUIET_EVERY_S)
        if now >= due or sightings or batch.end - batch.start >= LONGEST_BATCH_S:
            self._has_changed |= bool(batch.frames) or any(each.events for each in batch.readings)
            wait_s = max(
                SAVE_STATE_S_PER_ROOM * len(tracker.site.rooms), 0 if self._has_changed else SAVE_STATE_EVERY_S
            )
            self._save(with_state=now >= self._state_saved + wait_s)
        return bool(readings.events) and readings.events[-1].time == readings.until

    def _recover(self, error: Exception) -> None:
        """Go back to the last saved state or, if that has failed too, start afresh."""
        self._failed, troubles = self._steady(), self._inbox.troubles
        troubles.drop("steps of the tracker")
        troubles.report("tracking", f"The tracker failed with {type(error).__name__}, and may be wrong. See the log.")
        state, self._state = self._state, None
        if self._make_tracker:
            self._restore(self._make_tracker(), state)
        self._save(with_state=False)  # a fault that lasts must not cost the readings

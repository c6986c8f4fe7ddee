"""The live tracker. One thread owns it, and every other thread hands that one commands."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pirtrack.errors import InputError
from pirtrack.frames import Frame, Person
from pirtrack.identity.naming import Sighting
from pirtrack.identity.recogniser import Recogniser
from pirtrack.readings import Readings
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.writer import Batch
from pirtrack.server.sources.feeds import Feed
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import log
from pirtrack.tracking.tracker import Tracker
from pirtrack.walk import STRANGER

T = TypeVar("T")
Listener = Callable[[Sequence[Frame], Sequence[Sighting]], None]
"""Called on the tracking thread after each step that had news. It must return at once."""

STATE_VERSION = 1
IDLE_S = 0.3
FEED_STEP_S = 0.1
SHORTEST_STEP_S = 0.01
LONGEST_SKIP_S = 60.0
SAVE_EVERY_S = 1.0
SAVE_QUIET_EVERY_S = 5.0
SAVE_STATE_EVERY_S = 20.0
CLOCK_JUMP_S = 600.0
FAULT_SHOWN_S = 60.0


class TrackingLoop:
    """Public methods may be called from any thread but the tracking thread. Private ones run on that alone."""

    def __init__(self, inbox: Inbox, recorder: Recorder, feed: Feed | None, speed: float) -> None:
        self.frame = Frame(inbox.until - 1)
        self.listeners: list[Listener] = []
        self.stepped = time.monotonic()
        self._inbox, self._recorder, self._feed, self._speed = inbox, recorder, feed, speed
        self._thread = ThreadPoolExecutor(1, "tracking")
        self._tracker: Tracker | None = None
        self._make_tracker: Callable[[], Tracker] | None = None
        self._recogniser: Recogniser | None = None
        self._started = False
        self._is_trial = feed is not None
        """What a replay or a simulation leaves behind says nothing about the next run, and is not stored."""
        self._failed = -math.inf
        self._state: dict[str, Any] | None = None
        self._batch, self._saved = Batch(inbox.until, inbox.until), time.monotonic()
        self._state_saved = -math.inf

    def resume(self, state: dict[str, Any]) -> None:
        """Before the first tracker is installed: go on where an earlier run stopped."""
        if state["version"] != STATE_VERSION:
            raise InputError(f"the saved state has version {state['version']}; upgrade pirtrack to read it")
        self._state, self._started = state, True
        moment, people, confidence = state["frame"][:3]
        self.frame = self._batch.held = Frame(moment, tuple(Person(*person) for person in people), confidence)

    def install(self, make_tracker: Callable[[], Tracker]) -> None:
        """Change to a new tracker, which takes over the people of the old. Tracking goes on while it is made."""
        self._call(self._install, make_tracker, make_tracker())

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

    def save(self) -> None:
        """Hand the recorder everything that has been tracked."""
        self._call(self._save, True)

    def run(self, stopping: threading.Event) -> None:
        """Ask for a step whenever one is due. Waiting here leaves the tracking thread free for commands."""
        self.stepped = time.monotonic()
        while not stopping.is_set():
            began = time.monotonic()
            try:
                busy, worked_s = self._call(self._timed_step)
            except Exception as error:
                log.exception("A step of the tracker failed.")
                self._call(self._recover, error)
                stopping.wait(1)
                continue
            if self._accelerated:
                time.sleep(max(min(FEED_STEP_S, LONGEST_SKIP_S / self._speed) + began - time.monotonic(), 0.001))
                continue
            # Under a flood, longer steps cost less for each reading.
            pause = min(max(SHORTEST_STEP_S, 2 * worked_s), FEED_STEP_S)
            time.sleep(max(began + pause - time.monotonic(), 0.001))
            if not busy:
                self._inbox.wait(began + (FEED_STEP_S if self._feed else IDLE_S) - time.monotonic())

    def close(self) -> None:
        self.save()
        self._thread.shutdown()

    def _call(self, command: Callable[..., T], *arguments: object) -> T:
        return self._thread.submit(command, *arguments).result()

    @property
    def _accelerated(self) -> bool:
        return self._feed is not None and self._speed > 1

    def _install(self, make_tracker: Callable[[], Tracker], tracker: Tracker) -> None:
        self._make_tracker = make_tracker
        self._restore(tracker, self._snapshot() if self._tracker and self._started else self._state)
        self._inbox.bind(tracker.site)

    def _restore(self, tracker: Tracker, state: dict[str, Any] | None) -> None:
        assert self._make_tracker and self._recogniser and tracker.namer
        tracker.namer.use(self._recogniser)
        try:
            if state:
                tracker.restore(state["tracker"])
                tracker.namer.restore(state["namer"])
        except InputError as error:
            log.warning("Starting afresh: %s", error)
            return self._restore(self._make_tracker(), None)
        self._tracker = tracker
        if state is None and self.frame.people:
            # A fresh tracker may be silent for long, and until then nothing is known.
            self.frame = Frame(max(self.frame.time + 0.001, self._inbox.until - 1), (), 0.0)
            self._batch.frames.append(self.frame)
            self._notify([self.frame], [])
        return None

    def _recognise_with(self, recogniser: Recogniser, renamed: Mapping[str, str]) -> None:
        """Names that have changed or gone leave the present frame at once, since the next may be hours away."""
        self._recogniser = recogniser
        if self._tracker and self._tracker.namer:
            self._tracker.namer.use(recogniser, renamed)
        known = {name: name for name in [*recogniser.names, STRANGER]} if recogniser.names else {}
        people = tuple(
            person._replace(name=known.get(renamed.get(person.name, person.name))) if person.name else person
            for person in self.frame.people
        )
        if people != self.frame.people:
            if self._batch.held is self.frame:
                self._batch.held = self.frame._replace(people=people)
            self.frame = self.frame._replace(people=people)
            self._notify([self.frame], [])

    def _notify(self, frames: Sequence[Frame], sightings: Sequence[Sighting]) -> None:
        for listener in tuple(self.listeners):
            listener(frames, sightings)

    def _save(self, wait: bool, with_state: bool = True) -> None:
        if self._tracker and self._started:
            batch, self._saved = self._batch, time.monotonic()
            self._batch = Batch(batch.end, batch.end, self.frame)
            if with_state or self._saved > self._state_saved + SAVE_STATE_EVERY_S:
                self._state, self._state_saved = self._snapshot(), self._saved
                if not self._is_trial:
                    batch.notes["state"] = self._state
            self._recorder.record(batch, wait)

    def _snapshot(self) -> dict[str, Any]:
        assert self._tracker and self._tracker.namer
        return {
            "version": STATE_VERSION,
            "frame": self.frame[:3],
            "tracker": self._tracker.state(),
            "namer": self._tracker.namer.state(),
        }

    def _timed_step(self) -> tuple[bool, float]:
        began, worked, inbox = time.monotonic(), time.thread_time(), self._inbox
        if self._accelerated:
            inbox.clock.skip(min((self._speed - 1) * max(began - self.stepped, 1e-6), LONGEST_SKIP_S))
        now, self.stepped = inbox.clock.now(), began
        if self._feed and not self._feed.advance(inbox, now):
            self._feed = None
            log.info("The replay has ended.")
        busy = self._track(inbox.take(now))
        if began > self._failed + FAULT_SHOWN_S:
            inbox.troubles.clear("tracking")
        return busy, time.thread_time() - worked

    def _track(self, readings: Readings) -> bool:
        """Track one stretch. Returns whether the next should follow without waiting for more readings."""
        has_readings = bool(readings.signals or readings.events)
        if readings.until > self._batch.end + CLOCK_JUMP_S:
            self._save(wait=False)
            self._batch.start = readings.until
        # A fresh run begins with its first reading, as its recording will.
        if not self._started:
            self._started, self._batch.start = has_readings, min(readings.start, readings.until)
        batch, tracker = self._batch, self._tracker
        batch.end = readings.until
        if not (tracker and tracker.namer and self._started):
            return False
        if has_readings:
            batch.readings.append(readings)
        frames = [frame for frame in tracker.update(readings) if frame.time > self.frame.time]
        sightings = tracker.namer.sightings()
        if frames or sightings:
            self.frame = frames[-1] if frames else self.frame
            batch.frames += frames
            batch.sightings += sightings
            self._notify(frames, sightings)
        news = bool(batch.readings or batch.frames)
        waited = time.monotonic() - self._saved
        if waited >= (SAVE_EVERY_S if news else SAVE_QUIET_EVERY_S) or batch.end - batch.start >= 10 * LONGEST_SKIP_S:
            self._save(self._accelerated, with_state=bool(batch.frames) or any(each.events for each in batch.readings))
        return bool(readings.events) and readings.events[-1].time == readings.until

    def _recover(self, error: Exception) -> None:
        """Go back to the last saved state or, if that has failed too, start afresh."""
        self._failed, troubles = time.monotonic(), self._inbox.troubles
        troubles.drop("steps of the tracker")
        troubles.report("tracking", f"The tracker failed with {type(error).__name__}, and may be wrong. See the log.")
        state, self._state = self._state, None
        if self._make_tracker:
            self._restore(self._make_tracker(), state)
        self._save(wait=False, with_state=False)  # a fault that lasts must not cost the readings

"""The thread that takes readings from the inbox, tracks them, and hands frames to the history and to listeners."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pirtrack.errors import InputError
from pirtrack.frames import Frame, Person
from pirtrack.identity.naming import Namer, Sighting
from pirtrack.identity.recogniser import Recogniser
from pirtrack.readings import Readings
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.writer import Batch, HistoryWriter
from pirtrack.server.sources.feeds import Feed
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import log
from pirtrack.tracking.tracker import Tracker
from pirtrack.walk import STRANGER

Listener = Callable[[Sequence[Frame], Sequence[Sighting]], None]
"""Called after each step that had news. It must return at once."""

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
    """Whoever touches `tracker` or `namer` from another thread holds `lock`."""

    def __init__(self, inbox: Inbox, recorder: Recorder, feed: Feed | None, speed: float) -> None:
        self.lock = threading.RLock()
        self.tracker: Tracker | None = None
        self.namer: Namer | None = None
        self.frame = Frame(inbox.until - 1)
        self.listeners: list[Listener] = []
        self.stepped = time.monotonic()
        self._inbox, self._recorder, self._feed, self._speed = inbox, recorder, feed, speed
        self._make: Callable[[], tuple[Tracker, Namer]] | None = None
        self._under_way = False
        self._is_trial = feed is not None
        """What a replay or a simulation leaves behind says nothing about the next run, and is not stored."""
        self._failed = -math.inf
        self._state: dict[str, Any] | None = None
        self._batch, self._saved = Batch(inbox.until, inbox.until), time.monotonic()
        self._state_saved = -math.inf
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="tracking", daemon=True)

    def resume(self, state: dict[str, Any]) -> None:
        """Take up where an earlier run stopped."""
        if state["version"] != STATE_VERSION:
            raise InputError(f"the saved state has version {state['version']}; upgrade pirtrack to read it")
        self._state, self._under_way = state, True
        moment, people, confidence = state["frame"]
        self.frame = self._batch.held = Frame(moment, tuple(Person(*person) for person in people), confidence)

    def install(self, make: Callable[[], tuple[Tracker, Namer]]) -> None:
        """Change to a new tracker and namer, which take over the people of the old."""
        tracker, namer = make()
        with self.lock:
            self._make = make
            self._take_up(tracker, namer, self._snapshot() if self.tracker and self._under_way else self._state)
            self._inbox.bind(tracker.site)

    def _take_up(self, tracker: Tracker, namer: Namer, state: dict[str, Any] | None) -> None:
        assert self._make
        try:
            if state:
                tracker.restore(state["tracker"])
                namer.restore(state["namer"])
        except InputError as error:
            log.warning("Starting afresh: %s", error)
            (tracker, namer), state = self._make(), None
        self.tracker, self.namer = tracker, namer
        if state is None and self.frame.people:
            # A fresh tracker may be silent for long, and until then nothing is known.
            self.frame = Frame(max(self.frame.time + 0.001, self._inbox.until - 1), (), 0.0)
            self._batch.frames.append(self.frame)
            self._tell([self.frame], [])

    def recognise_with(self, recogniser: Recogniser, renamed: Mapping[str, str]) -> None:
        """Names that have changed or gone leave the present frame at once, since the next may be hours away."""
        known = {name: name for name in [*recogniser.names, STRANGER]} if recogniser.names else {}
        with self.lock:
            if self.namer:
                self.namer.use(recogniser, renamed)
            people = tuple(
                person._replace(name=known.get(renamed.get(person.name, person.name))) if person.name else person
                for person in self.frame.people
            )
            if people != self.frame.people:
                if self._batch.held is self.frame:
                    self._batch.held = self.frame._replace(people=people)
                self.frame = self.frame._replace(people=people)
                self._tell([self.frame], [])

    def correct(self, room: str | None, count: int) -> None:
        with self.lock:
            if self.tracker is None:
                raise InputError("there is no site yet")
            self.tracker.correct(room, count)
            self._under_way = True

    def start(self) -> None:
        self.stepped = time.monotonic()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _tell(self, frames: Sequence[Frame], sightings: Sequence[Sighting]) -> None:
        for listener in tuple(self.listeners):
            listener(frames, sightings)

    def note(self, key: str, value: object) -> None:
        """Have something stored with the next batch."""
        with self.lock:
            self._batch.notes[key] = value

    def save(self, wait: bool, with_state: bool = True) -> None:
        with self.lock:
            if self.tracker and self._under_way:
                batch, self._saved = self._batch, time.monotonic()
                self._batch = Batch(batch.end, batch.end, self.frame)
                if with_state or self._saved > self._state_saved + SAVE_STATE_EVERY_S:
                    self._state, self._state_saved = self._snapshot(), self._saved
                    if not self._is_trial:
                        batch.notes["state"] = self._state
                self._recorder.record(batch, wait)

    @contextmanager
    def history_writer(self) -> Iterator[HistoryWriter]:
        """The writer, once it has written everything that has been tracked."""
        self.save(wait=True)
        with self._recorder.caught_up() as writer:
            yield writer

    def _snapshot(self) -> dict[str, Any]:
        assert self.tracker and self.namer
        return {
            "version": STATE_VERSION,
            "frame": self.frame,
            "tracker": self.tracker.state(),
            "namer": self.namer.state(),
        }

    def _run(self) -> None:
        inbox, clock = self._inbox, self._inbox.clock
        while not self._stopping.is_set():
            began, worked = time.monotonic(), time.thread_time()
            hurried = self._feed is not None and self._speed > 1
            try:
                if hurried:
                    clock.skip(min((self._speed - 1) * max(began - self.stepped, 1e-6), LONGEST_SKIP_S))
                now, self.stepped = clock.now(), began
                if self._feed and not self._feed.advance(inbox, now):
                    self._feed = None
                    log.info("The replay has ended.")
                with self.lock:
                    busy = self._step(inbox.take(now), hurried)
            except Exception as error:
                log.exception("A step of the tracker failed.")
                self._recover(error)
                continue
            if began > self._failed + FAULT_SHOWN_S:
                inbox.troubles.clear("tracking")
            if hurried:
                time.sleep(max(min(FEED_STEP_S, LONGEST_SKIP_S / self._speed) + began - time.monotonic(), 0.001))
                continue
            # Under a flood, longer steps cost less for each reading.
            pause = min(max(SHORTEST_STEP_S, 2 * (time.thread_time() - worked)), FEED_STEP_S)
            time.sleep(max(began + pause - time.monotonic(), 0.001))
            if not busy:
                inbox.wait(began + (FEED_STEP_S if self._feed else IDLE_S) - time.monotonic())
        self.save(wait=True)

    def _step(self, readings: Readings, hurried: bool) -> bool:
        """Track one stretch. Returns whether the next should follow without waiting for more readings."""
        has_readings = bool(readings.signals or readings.events)
        if readings.until > self._batch.end + CLOCK_JUMP_S:
            self.save(wait=False)
            self._batch.start = readings.until
        # A fresh run begins with its first reading, as its recording will.
        if not self._under_way:
            self._under_way, self._batch.start = has_readings, min(readings.start, readings.until)
        batch = self._batch
        batch.end = readings.until
        if not (self.tracker and self.namer and self._under_way):
            return False
        if has_readings:
            batch.readings.append(readings)
        frames = self.namer.update(readings, self.tracker.update(readings))
        frames, sightings = [frame for frame in frames if frame.time > self.frame.time], self.namer.sightings()
        if frames or sightings:
            self.frame = frames[-1] if frames else self.frame
            batch.frames += frames
            batch.sightings += sightings
            self._tell(frames, sightings)
        news = bool(batch.readings or batch.frames)
        waited = time.monotonic() - self._saved
        if waited >= (SAVE_EVERY_S if news else SAVE_QUIET_EVERY_S) or batch.end - batch.start >= 10 * LONGEST_SKIP_S:
            self.save(hurried, with_state=bool(batch.frames) or any(each.events for each in batch.readings))
        return bool(readings.events) and readings.events[-1].time == readings.until

    def _recover(self, error: Exception) -> None:
        """Go back to the last saved state or, if that has failed too, start afresh."""
        self._failed, troubles = time.monotonic(), self._inbox.troubles
        troubles.drop("steps of the tracker")
        troubles.report("tracking", f"The tracker failed with {type(error).__name__}, and may be wrong. See the log.")
        self._stopping.wait(1)
        with self.lock:
            state, self._state = self._state, None
            if self._make:
                self._take_up(*self._make(), state)
            self.save(wait=False, with_state=False)  # a fault that lasts must not cost the readings

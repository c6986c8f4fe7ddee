"""Everything that a running server knows and can be told. Every method may be called from any thread."""

from __future__ import annotations

import math
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self, TypeVar

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.site_file import EXAMPLES, example_names, load_site
from pirtrack.frames import Frame
from pirtrack.identity.naming import Namer
from pirtrack.readings import Event, Readings
from pirtrack.server.clocks import ServerClock
from pirtrack.server.data_folder import claim, damage_notices
from pirtrack.server.history.reader import History
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.writer import SETTLING_S, HistoryWriter, Retention
from pirtrack.server.home_assistant.client import Hass
from pirtrack.server.loop import Listener, TrackingLoop
from pirtrack.server.people import People
from pirtrack.server.sources.channel import Heard
from pirtrack.server.sources.feeds import Feed
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import Troubles, log
from pirtrack.server.watched_file import WatchedFile
from pirtrack.signal.health import Health
from pirtrack.site import Site
from pirtrack.tracking.estimator import Model
from pirtrack.tracking.tracker import Tracker

T = TypeVar("T")
LOOK_AHEAD_S = 0.5
LISTEN_WIDELY_S = 60.0
BEHIND_S = 5.0
CLOCK_AHEAD_S = 60.0
WATCH_EVERY_S = 1.0


class Service:
    """Tracks while it is entered as a context. The site file need not exist yet."""

    def __init__(
        self,
        site_path: str | Path,
        data: str | Path,
        feed: Feed | None = None,
        speed: float = 1.0,
        model: Path | None = None,
        gallery: Path | None = None,
        retention: Retention = Retention(),  # noqa: B008
    ) -> None:
        self.data, self.site_path, self.feed = Path(data), Path(site_path), feed
        self._site_file = WatchedFile(self.site_path)
        self.site: Site | None = load_site(site_path) if self.site_path.is_file() else None
        self.calibrated = False
        self.hass: Hass | None = None
        self.model_path = self.data / "model.safetensors"
        self._installs = 0
        self._installing = threading.RLock()
        self.troubles, self.history = Troubles(), History(self.data)
        self.listen_widely_until = -math.inf
        with ExitStack() as resources:
            resources.callback(claim(self.data).close)
            if self.site is None and str(site_path) in example_names():
                self.site_path = self.data / f"{site_path}.toml"
                if not self.site_path.exists():
                    shutil.copyfile(EXAMPLES / self.site_path.name, self.site_path)
                self._site_file = WatchedFile(self.site_path)
                self.site = load_site(self.site_path)
            writer = HistoryWriter(self.data, retention)
            self._recorder = recorder = Recorder(writer, self.troubles)
            resources.callback(recorder.close)
            self.inbox = Inbox(self._clock(writer, speed), self.troubles)
            self.loop = TrackingLoop(self.inbox, recorder, feed, speed)
            resources.callback(self.loop.close)
            if feed is None:
                writer.set_note("real", True)
                if state := writer.database.note("state"):
                    self.loop.resume(state)
            self.people = People(gallery or self.data / "people.gallery", self.loop, recorder, self.history)
            self._sensors_ever = dict.fromkeys(self.history.sensors())
            if model:
                self.set_model(model)
            elif self.site:
                self._install(self.site)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        stopping = threading.Event()
        for job in (self.loop.run, self._watch):
            thread = threading.Thread(target=job, args=(stopping,), daemon=True)
            thread.start()
            self.on_close(thread.join)
        self.on_close(stopping.set)
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def on_close(self, callback: Callable[[], object]) -> None:
        """The last one added is called first, so that those of other parts run while the service still works."""
        self._resources.callback(callback)

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        self.loop.listeners.append(listener)
        try:
            yield
        finally:
            self.loop.listeners.remove(listener)

    def with_tracker(self, command: Callable[[Tracker], T]) -> T:
        """Run a short command on the thread that owns the tracker, and return its result."""
        return self.loop.with_tracker(command)

    @property
    def revision(self) -> int:
        """Grows whenever the site, the model or the gallery changes."""
        return self._installs + self.people.revision

    @property
    def now(self) -> float:
        return self.inbox.clock.now()

    @property
    def frame(self) -> Frame:
        """The latest frame, at the latest time for which it is known to hold."""
        frame = self.loop.frame
        return frame._replace(time=max(frame.time, self.inbox.until - LOOK_AHEAD_S))

    def correct(self, room: str | None, count: int) -> None:
        self.loop.correct(room, count)

    def health(self) -> dict[str, Health]:
        return self.with_tracker(Tracker.health) if self.site else {}

    def problems(self) -> list[str]:
        behind = time.monotonic() - self.loop.stepped
        return self.troubles.problems() + [f"Tracking is {behind:.0f} s behind."] * (behind > BEHIND_S)

    def heard(self) -> list[Heard]:
        """Asking makes the broker's usual sensor topics heard for a while, beside those of the site."""
        self.listen_widely_until = time.monotonic() + LISTEN_WIDELY_S
        return self.inbox.heard()

    def write_history(self) -> None:
        """Return once everything that has been tracked can be read from the history."""
        self.loop.save()
        self._recorder.with_writer(lambda _: None)

    def set_site(self, site: Site) -> None:
        with self._installing:
            self._install(site)
            if self.feed:
                self.feed.use(site)

    def set_model(self, path: Path | None) -> None:
        """Keep a copy of a model and use it from now on, or go back to none."""
        with self._installing:
            if self.site is None:
                raise InputError("a model needs its site, and there is none yet")
            if path is None:
                self.model_path.unlink(missing_ok=True)
            else:
                _model_for(self.site, path)
                with replacing(self.model_path) as draft:
                    shutil.copyfile(path, draft)
            self._install(self.site)

    def _clock(self, writer: HistoryWriter, speed: float) -> ServerClock:
        """The history's times never go back, so the clock starts after its end."""
        end = (writer.database.note("progress") or {"end": -math.inf})["end"] + SETTLING_S
        wall = time.time()
        if speed > 1 and writer.database.note("real"):
            raise InputError(
                f"{self.data}: holds the history of real sensors, which --speed would overrun; choose another --data"
            )
        start = self.feed.begin(self.site, max(wall, end), end) if self.feed else max(wall, end)
        return ServerClock(start, follows_wall=self.feed is None or (speed == 1 and start >= wall))

    def _install(self, site: Site) -> None:
        model = None
        self.troubles.clear("model")
        if self.model_path.exists():
            try:
                model = _model_for(site, self.model_path)
            except InputError as error:
                self.troubles.report("model", f"The calibration is not in use: {error}.")

        _warm_up(site)
        self.loop.install(lambda: Tracker(site, model=model, namer=Namer(site, Gallery(), everywhere=True)))
        self.site, self.calibrated = site, model is not None
        self._installs += 1
        self._sensors_ever |= dict.fromkeys(sensor.id for sensor in site.sensors)
        self._recorder.with_writer(lambda writer: writer.set_note("sensors", list(self._sensors_ever)))

    def _watch(self, stopping: threading.Event) -> None:
        """Follow what changes outside the server: two files, and the machine's clock."""
        while not stopping.wait(WATCH_EVERY_S):
            self._follow("site file", self._site_file, self._reload_site)
            self._follow("gallery", self.people.file, self.people.reload)
            self.troubles.set("damage", bool(notices := damage_notices(self.data)), " ".join(notices))
            enrolled = self.people.recogniser.sensors
            self.troubles.set(
                "names",
                bool(enrolled and self.site and enrolled.isdisjoint(sensor.id for sensor in self.site.sensors)),
                f"Nobody can be named: people are enrolled at {listing(sorted(enrolled))}, which the site lacks.",
            )
            ahead = self.now - time.time()
            self.troubles.set(
                "clock",
                self.feed is None and ahead > CLOCK_AHEAD_S,
                f"The history ends {ahead / 3600:.2f} h after this machine's clock, so new times run ahead too. "
                "Set the clock, or choose another --data.",
            )

    def _follow(self, subject: str, file: WatchedFile, reload: Callable[[], None]) -> None:
        if not file.has_news():
            return
        try:
            reload()
            self.troubles.clear(subject)
        except Exception as error:
            if not isinstance(error, InputError | OSError):
                log.exception("The %s could not be taken up.", subject)
            self.troubles.report(subject, f"The {subject} has changed, but the earlier one stays in use: {error}.")

    def _reload_site(self) -> None:
        with self._installing:
            self._site_file.about_to_read()
            if (site := load_site(self.site_path)) != self.site:
                self.set_site(site)
                log.info("%s has changed, and is in use.", self.site_path)


def _warm_up(site: Site) -> None:
    """Have the tracker's code compiled or loaded now, and not while the first readings wait."""
    events = [Event(0.0, sensor.id, True) for sensor in site.sensors if sensor.kind == "binary"]
    Tracker(site).update(Readings(events=events[:1], until=60.0))


def _model_for(site: Site, path: Path) -> Model:
    from pirtrack.methods import load_model

    model = load_model(path)
    model.estimators(site, None)
    return model

"""Everything that a running server knows and can be told. Every method may be called from any thread."""

from __future__ import annotations

import json
import math
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from pirtrack.errors import DamagedError, InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.site_file import EXAMPLES, example_names, load_site
from pirtrack.frames import Frame
from pirtrack.server.clock_watch import ClockWatch
from pirtrack.server.clocks import MachineClocks, ServerClock
from pirtrack.server.data_folder import claim, damage_notice, set_aside
from pirtrack.server.history.reader import History
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.retention import Retention
from pirtrack.server.history.writer import SETTLING_S, HistoryWriter
from pirtrack.server.identities import Identities, Names
from pirtrack.server.loop import Listener, SavedState, TrackingLoop
from pirtrack.server.people import People
from pirtrack.server.sources.channel import Heard
from pirtrack.server.sources.feeds import Feed
from pirtrack.server.sources.inbox import Inbox
from pirtrack.server.troubles import Troubles, log
from pirtrack.server.watched_file import WatchedFile
from pirtrack.signal.health import Health
from pirtrack.site import Site
from pirtrack.tracking.association.naming import Namer
from pirtrack.tracking.estimator import Model
from pirtrack.tracking.tracker import Tracker

if TYPE_CHECKING:
    from pirtrack.server.home_assistant.client import Hass

T = TypeVar("T")
LOOK_AHEAD_S = 0.5
LISTEN_WIDELY_S = 60.0
BEHIND_S = 5.0
BRIEF_STOP_S = 60.0
"""After a shorter stop, the last frame holds until the tracker has spoken."""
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
        machine: MachineClocks = MachineClocks(),  # noqa: B008
        catch_up_s: float = 0.0,
    ) -> None:
        """After a stop shorter than `catch_up_s`, tracking begins where it stopped: a source has what was missed."""
        self.data, self.site_path, self.feed = Path(data), Path(site_path), feed
        self.model_path = self.data / "model.safetensors"
        self.site: Site | None = None
        """With a lasting identity for each part, which its file may lack."""
        self.calibrated = False
        self.hass: Hass | None = None
        self.troubles = Troubles()
        self.listen_widely_until = -math.inf
        self._installs, self._installing = 0, threading.RLock()
        with ExitStack() as resources:
            resources.callback(claim(self.data).close)
            self._recorder = Recorder(HistoryWriter(self.data, retention), self.troubles)
            resources.callback(self._recorder.close)
            self._identities = Identities.load(
                self.data, self._recorder.with_writer(lambda writer: writer.note("site"))
            )
            site = self._first_site()
            self.history = History(self.data, self._recorder.repair_soon)
            self.is_trial = self._recorder.with_writer(self._mark_trial)
            """The history is that of a replay or a simulation."""
            end = (self.history.span() or (0, -math.inf))[1]
            # The history's times never go back, so the clock starts after its end.
            start = max(machine.wall(), end + SETTLING_S)
            start = feed.begin(site, start, end + SETTLING_S) if feed else start
            resumed = end + SETTLING_S if start < end + catch_up_s else math.inf
            self.inbox = Inbox(ServerClock(start, not self.is_trial, machine), self.troubles, resumed)
            if catch_up_s:
                self.inbox.hold(BRIEF_STOP_S)
            self.loop = TrackingLoop(self.inbox, self._recorder, feed, speed)
            resources.callback(self.loop.close)
            self.people = People(gallery or self.data / "people.gallery", self.loop, self._recorder, self.history)
            self._resume(site, model, end)
            self._clock_watch = ClockWatch(self.inbox, self.loop, self.history)
            self.look_outside()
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
        self.close()

    def close(self) -> None:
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

    @property
    def former_names(self) -> list[str]:
        """In the history, but neither enrolled nor the owner of a phone."""
        owners = {sensor.name for sensor in (self.site.sensors if self.site else ()) if sensor.kind == "person"}
        return [name for name in self.people.former_names if name not in owners]

    def correct(self, room: str | None, count: int) -> None:
        self.loop.correct(room, count)

    def take_over(self, tracker: Tracker) -> None:
        """Go on from what another tracker has learned and believes."""
        self.loop.take_over(tracker.state())

    def health(self) -> dict[str, Health]:
        return self.with_tracker(Tracker.health) if self.site else {}

    def problems(self) -> list[str]:
        behind = self.loop.behind_s
        return self.troubles.problems() + [f"Tracking is {behind:.0f} s behind."] * (behind > BEHIND_S)

    def heard(self) -> list[Heard]:
        """Asking makes the broker's usual sensor topics heard for a while, beside those of the site."""
        self.listen_widely_until = time.monotonic() + LISTEN_WIDELY_S
        return self.inbox.heard()

    def write_history(self) -> None:
        """Return once everything that has been tracked can be read from the history."""
        self.loop.save()

    def set_site(self, site: Site) -> None:
        """Use a site as its file has it."""
        with self._installing:
            self._install(site)
            if self.feed and self.site:
                self.feed.use(self.site)

    def set_model(self, path: Path | None) -> None:
        """Keep a copy of a model and use it from now on, or go back to none."""
        with self._installing:
            if self.site is None or self._identities.written is None:
                raise InputError("a model needs its site, and there is none yet")
            if path is None:
                self.model_path.unlink(missing_ok=True)
            else:
                _model_for(self.site, path)
                with replacing(self.model_path) as draft:
                    shutil.copyfile(path, draft)
            self._install(self._identities.written)

    def look_outside(self) -> None:
        """Follow what changes outside the server: its files, and the machine's clock. Called once a second."""
        if self._site_file.has_news():
            self._try("site file", self._reload_site)
        if self.people.file.has_news():
            self._try("gallery", self.people.reload)
        self._clock_watch.check()
        self.troubles.set("damage", bool(notice := damage_notice(self.data)), notice)
        enrolled = self.people.recogniser.sensors
        self.troubles.set(
            "names",
            bool(enrolled and self.site and enrolled.isdisjoint(sensor.id for sensor in self.site.sensors)),
            f"Nobody can be named: people are enrolled at {listing(sorted(enrolled))}, which the site lacks.",
        )

    def _first_site(self) -> Site | None:
        if not self.site_path.is_file() and str(self.site_path) in example_names():
            self.site_path = self.data / f"{self.site_path}.toml"
            if not self.site_path.exists():
                shutil.copyfile(EXAMPLES / self.site_path.name, self.site_path)
        self._site_file = WatchedFile(self.site_path)
        try:
            return load_site(self.site_path) if self.site_path.is_file() else None
        except InputError as error:
            # Whoever keeps the site in the data folder, as a container does, needs the page in order to mend it.
            if self._identities.written is None or not self.site_path.resolve().is_relative_to(self.data.resolve()):
                raise
            self._refuse("site file", error)
            return self._identities.written

    def _mark_trial(self, writer: HistoryWriter) -> bool:
        if self.history.span() is None:
            writer.set_notes({"trial": self.feed is not None})
        elif self.feed and not writer.note("trial"):
            raise InputError(
                f"{self.data}: holds the history of real sensors, which a replay or a simulation may not enter; "
                "choose another --data"
            )
        return bool(writer.note("trial"))

    def _resume(self, site: Site | None, model: Path | None, end: float) -> None:
        state = self._recorder.with_writer(lambda writer: SavedState(writer.note("tracker"), writer.note("namer")))
        if state.tracker and not self.feed:
            last = next(self.history.frames(end), None) if self.inbox.until < end + BRIEF_STOP_S else None
            self.loop.resume(state, last)
        self._try("gallery", self.people.reload)
        if site and not self._install(site):
            (path := self.data / "state.json").write_text(json.dumps(state.tracker))
            set_aside(path)
        if model:
            self.set_model(model)

    def _install(self, written: Site) -> bool:
        """False if the tracker had to start afresh."""
        identities = self._identities.following(written)
        site = identities.site() or written
        renamed, model = Names.changed(self._identities.site(), site), self._kept_model(site)
        if renamed.sensor:
            self._try("gallery", lambda: self.people.rename_sensors(renamed.sensor))
        try:
            spare = identities.save(self.data)
            self._recorder.with_writer(lambda writer: writer.set_notes({"site": spare}))
        except (InputError, OSError) as error:
            log.warning("The site's names could not be stored: %s", error)
        resumed = self.loop.install(
            lambda: Tracker(site, model=model, namer=Namer(site, Gallery(), everywhere=True)), renamed
        )
        self.site, self.calibrated, self._identities = site, model is not None, identities
        self.people.list_former_names()
        self._installs += 1
        return resumed

    def _kept_model(self, site: Site) -> Model | None:
        self.troubles.clear("model")
        try:
            return _model_for(site, self.model_path) if self.model_path.exists() else None
        except DamagedError:
            set_aside(self.model_path)
        except InputError as error:
            self.troubles.report("model", f"The calibration is not in use: {error}.")
        return None

    def _watch(self, stopping: threading.Event) -> None:
        while not stopping.wait(WATCH_EVERY_S):
            try:
                self.look_outside()
            except (InputError, OSError) as error:  # a full disk, or damage that is being repaired
                log.warning("%s", error)
            except Exception:
                log.exception("The files and the clock could not be checked.")

    def _try(self, subject: str, reload: Callable[[], None]) -> None:
        try:
            reload()
            self.troubles.clear(subject)
        except Exception as error:
            if not isinstance(error, InputError | OSError):
                log.exception("The %s could not be read.", subject)
            self._refuse(subject, error)

    def _refuse(self, subject: str, error: Exception) -> None:
        self.troubles.report(subject, f"The {subject} cannot be used, so any earlier one stays in use: {error}.")

    def _reload_site(self) -> None:
        with self._installing:
            self._site_file.about_to_read()
            if (site := load_site(self.site_path)) != self._identities.written or self.site is None:
                self.set_site(site)
                log.info("%s has changed, and is in use.", self.site_path)


def _model_for(site: Site, path: Path) -> Model:
    from pirtrack.methods import load_model

    model = load_model(path)
    model.estimators(site, None)
    return model

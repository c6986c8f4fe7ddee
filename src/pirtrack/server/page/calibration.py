"""Calibrating a running server: the steps of a walk, its fit, and the change of model."""

from __future__ import annotations

import shutil
import threading
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.server.page import fitting
from pirtrack.server.page.calibration_walks import Walks, course_of, layout
from pirtrack.server.page.jobs import Jobs
from pirtrack.server.service import Service
from pirtrack.signal.health import Condition
from pirtrack.site import Site

KEEP_SIGNALS_EVERY_S = 15.0


class Step(BaseModel):
    room: str
    action: Literal["arrive", "block", "unblock", "pause", "restart", "restore", "keep"]
    spots: list[int] = Field([], max_length=2)


class Calibration:
    """The walks, the fit to them, and the model that was in use before the present one."""

    def __init__(self, service: Service) -> None:
        self._service, self.lock = service, threading.RLock()
        self.walks = Walks(service.data / "calibration")
        self.earlier_model = self.walks.folder / "earlier.safetensors"
        self.fits = Jobs(service.data / "fits", partial(fitting.fit, self.walks.folder), service.troubles)
        self.unkept, self._closing = self.walks.folder.exists(), threading.Event()
        self._keeper = threading.Thread(target=self._keep_until_closed, daemon=True)
        self._keeper.start()

    @property
    def site(self) -> Site:
        if self._service.site is None:
            raise InputError("there is no site yet")
        return self._service.site

    def close(self) -> None:
        self._closing.set()
        self._keeper.join()
        self.fits.close()

    def faults(self, room: str) -> list[str]:
        """What is wrong with the sensors that a walk is for."""
        health = self._service.health()
        conditions = {one.id: health[one.id].condition for one in self.site.analog_rooms[room] if one.id in health}
        return [f"{name} is {condition}" for name, condition in conditions.items() if condition != Condition.OK]

    def take(self, step: Step, now: float) -> None:
        site, room = self.site, step.room
        with self.lock:
            if step.action in ("restart", "restore") and room in site.analog_rooms:
                self.walks.start_again(site, room, restore=step.action == "restore")
                return
            with self.walks.changing(site, room) as walk:
                course = course_of(site, room, walk.spots)
                if unknown := [spot for spot in step.spots if spot not in range(len(walk.spots))]:
                    raise InputError(f"there is no spot {unknown[0] + 1}")
                match step.action:
                    case "arrive" if self.faults(room):
                        walk.pause(course)
                    case "arrive" if step.spots and step.spots == walk.ahead[:1]:  # else it has been tapped already
                        walk.arrive(course, now)
                    case "block" | "unblock":
                        walk.block(course, step.spots, step.action == "block")
                    case "pause":
                        walk.pause(course)
                    case "keep":
                        walk.layout = layout(site, room)
            self.unkept = True

    def keep_signals(self) -> None:
        with self.lock:
            self._service.write_history()
            span = self._service.history.span()
            self.unkept = bool(span and self.walks.keep_signals(self._service.history.readings, span[1]))

    def use(self, name: Literal["fitted", "earlier"] | None) -> None:
        """Switch to another model, or to none. The one that gives way becomes the earlier one."""
        chosen = name and {"fitted": self.walks.folder / fitting.CANDIDATE, "earlier": self.earlier_model}[name]
        with self.lock:
            if chosen and not chosen.exists():
                raise InputError(f"there is no {name} calibration")
            if not self._service.model_path.exists():
                self._service.set_model(chosen)
                return
            self.walks.folder.mkdir(exist_ok=True)
            with replacing(self.earlier_model) as draft:
                shutil.copyfile(self._service.model_path, draft)
                self._service.set_model(chosen)

    def _keep_until_closed(self) -> None:
        troubles = self._service.troubles
        while not self._closing.wait(KEEP_SIGNALS_EVERY_S):
            try:
                if self.unkept:
                    self.keep_signals()
                troubles.clear("calibration walk")
            except (InputError, OSError) as error:
                cause = getattr(error, "strerror", None) or error
                troubles.report("calibration walk", f"The signals of the calibration walk are not being kept: {cause}.")

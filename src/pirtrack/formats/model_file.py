"""Model files: safetensors, with a version, the method and the sensors that the model was fitted to."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.tensor_file import TensorFormat
from pirtrack.site import Sensor, Site

_FORMAT = TensorFormat("model", version=1, made_by="fit")


def layout_of(site: Site, rooms: Container[str] | None = None) -> dict[str, Any]:
    """What a model depends on: each analog sensor's place and view, and its room's outline, as JSON gives it back.

    Sensors and rooms go by their identities, so that a model outlasts a new name.
    """
    return {
        sensor.identity: sensor.model_dump(mode="json", exclude={"id", "uid", "topic", "leads_to"})
        | {"room": room.identity, "outline": room.model_dump(mode="json")["outline"]}
        for room in site.rooms
        if rooms is None or room.name in rooms
        for sensor in site.analog_rooms.get(room.name, ())
    }


def sensors_of(site: Site, identities: Iterable[str]) -> tuple[Sensor, ...]:
    """A model's sensors as the site has them now, in the model's order."""
    known = {sensor.identity: sensor for sensor in site.sensors}
    return tuple(known[identity] for identity in identities)


@dataclass(frozen=True)
class ModelFile:
    method: str
    layout: dict[str, Any]
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def save(self, path: str | Path) -> None:
        header = {"method": self.method, "layout": self.layout, "settings": self.settings}
        with replacing(path) as draft:
            draft.write_bytes(_FORMAT.content(header, self.arrays))

    @classmethod
    def load(cls, path: str | Path) -> ModelFile:
        with _FORMAT.reading(path) as (header, arrays):
            return cls(header["method"], header["layout"], header["settings"], arrays)

    def check_site(self, site: Site) -> None:
        """Refuse a site whose sensors are not those that the model was fitted to."""
        now = layout_of(site)
        rooms = {fitted["room"] for fitted in self.layout.values()}
        problems = [f"it has no analog sensor {name!r}" for name in self.layout if name not in now]
        for name, sensor in now.items():
            if name in self.layout:
                changed = [key for key, value in self.layout[name].items() if sensor[key] != value]
                problems += [f"sensor {name!r} has another {key}" for key in changed]
            elif sensor["room"] in rooms:
                problems.append(f"sensor {name!r} is new")
        if problems:
            raise InputError(f"the model was fitted to another site than {site.name!r}: {problems[0]}; fit it again")

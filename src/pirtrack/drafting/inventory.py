"""The sensors that a draft may use, and what is known of them before their history is looked at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pirtrack.formats.cells import words
from pirtrack.formats.sensor_names import device_of, is_outdoors, room_of, site_kind, sums_up_its_device
from pirtrack.site import SensorKind


class Candidate(NamedTuple):
    id: str
    kind: SensorKind
    device: str
    """Alike for the sensors in one case. For a `person`, their name."""
    room: str | None = None


@dataclass(frozen=True)
class Inventory:
    candidates: Sequence[Candidate]
    left_out: Sequence[str] = ()
    rooms: Mapping[str, str | None] = field(default_factory=dict)
    """Those that are known, each with its floor."""
    name: str = "Home"

    def useful(self) -> list[Candidate]:
        """Those indoors that say something of their own."""
        plain = Counter(each.device for each in self.candidates if watches(each) and not sums_up_its_device(each.id))
        return [
            each
            for each in self.candidates
            if not (watches(each) and sums_up_its_device(each.id) and plain[each.device] > 1)
            and not (each.room and each.kind != "contact" and is_outdoors(each.room))
        ]


def watches(candidate: Candidate) -> bool:
    return candidate.kind in ("binary", "presence")


def inventory_from_names(sensors: Collection[str]) -> Inventory:
    """Where no name tells of motion, all that tell nothing are taken for motion sensors."""
    kinds = {sensor: site_kind(sensor) for sensor in sorted(sensors)}
    if "binary" not in kinds.values():
        kinds = {sensor: kind or "binary" for sensor, kind in kinds.items()}
    candidates = []
    for sensor, kind in kinds.items():
        if kind == "person":
            candidates.append(Candidate(sensor, kind, " ".join(words(sensor)[1:]).title() or sensor))
        elif kind and kind != "other":
            candidate = Candidate(sensor, kind, device_of(sensor))
            candidates.append(candidate._replace(room=room_of(sensor)) if watches(candidate) else candidate)
    return Inventory(candidates, [sensor for sensor, kind in kinds.items() if kind in (None, "other")])

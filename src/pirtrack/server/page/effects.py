"""What saving a changed site would do to the things that took effort, so that it can be said beforehand."""

from __future__ import annotations

from collections.abc import Iterator

from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile
from pirtrack.formats.sensor_ids import listing
from pirtrack.server.page.calibration_walks import Walks
from pirtrack.server.service import Service
from pirtrack.site import Site


def effects(service: Service, walks: Walks, new: Site) -> Iterator[str]:
    if (old := service.site) is None:
        return
    rooms, sensors = {room.identity for room in new.rooms}, {sensor.identity for sensor in new.sensors}
    if gone := [room.name for room in old.rooms if room.identity not in rooms]:
        yield f"Tracking ends in {listing(gone)}. The history is kept."
    removed = [sensor.id for sensor in old.sensors if sensor.identity not in sensors]
    if unknown := [name for name in removed if name in service.people.recogniser.sensors]:
        yield f"People are enrolled at {listing(unknown)}, and will no longer be recognised there."
    if service.calibrated:
        try:
            ModelFile.load(service.model_path).check_site(new)
        except InputError:
            yield "The calibration will no longer fit. It is kept, but not used until you undo this or fit again."
    if moved := [room for room in walks.outdated(new) if room not in walks.outdated(old)]:
        yield (
            f"The calibration walk in {listing(moved)} is kept. It still holds if you only corrected the plan; "
            "if the sensors themselves have moved, walk again."
        )

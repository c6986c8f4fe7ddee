"""The job that fits a model to the guided walks."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.frames import Frame, Person
from pirtrack.progress import Progress
from pirtrack.readings import Readings
from pirtrack.server.page.calibration_walks import Outing
from pirtrack.site import Site

SHORTEST_WALK_S = 120.0
CANDIDATE = "candidate.safetensors"
INSTALL = "install pirtrack with its [train] extra: pip install '.[train]' in its folder"


class _Request(BaseModel):
    site: Site
    outings: list[Outing]


def lacking() -> str | None:
    """What keeps this machine from fitting, so that it can be said before anyone walks."""
    return None if find_spec("torch") else f"fitting needs torch; {INSTALL}. The walk is kept meanwhile"


def fit_request(site: Site, outings: list[Outing]) -> dict[str, Any]:
    seconds = dict.fromkeys(site.analog_rooms, 0.0)
    for outing in (outing for outing in outings if outing.files):
        seconds[outing.room] += sum(stretch[-1][0] - stretch[0][0] for stretch in outing.stretches)
    if (longest := max(seconds.values(), default=0)) < SHORTEST_WALK_S:
        lost = "".join(f". {finding}" for finding in _unrecorded(outings))
        raise InputError(f"a fit needs {SHORTEST_WALK_S:.0f} s of walking in a room, and has {longest:.0f} s{lost}")
    return _Request(site=site, outings=outings).model_dump(mode="json", by_alias=True, exclude_defaults=True)


def fit(folder: Path, request: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """Write the model, if it is better than none, and return the comparison."""
    asked = _Request.model_validate(request)
    walks = [(signals_of(outing, folder), truth_of(outing)) for outing in asked.outings if outing.files]
    try:
        from pirtrack.calibration.fit import calibrate

        found = calibrate(asked.site, walks, progress)
    except ImportError as error:
        raise InputError(f"fitting cannot start ({error}); {INSTALL}") from None
    if found.model is not None:
        found.model.save(folder / CANDIDATE)
    errors = {"before": float(found.error_before), "after": float(found.error_after)}
    return {"better": found.model is not None, "findings": [*_unrecorded(asked.outings), *found.findings], **errors}


def signals_of(outing: Outing, folder: Path) -> Readings:
    from pirtrack.formats.merging import joined
    from pirtrack.formats.recording import read_recording

    pieces = (read_recording(folder / name).whole().signals.items() for name in outing.files)
    return joined(Readings({outing.sensors[id]: one for id, one in piece if id in outing.sensors}) for piece in pieces)


def truth_of(outing: Outing) -> list[Frame]:
    """An empty frame stands for each pause."""
    frames: list[Frame] = []
    for stretch in outing.stretches:
        frames += [Frame((frames[-1].time + stretch[0][0]) / 2)] if frames else []
        frames += [Frame(time, (Person(1, x, y, outing.room),)) for time, (x, y) in stretch]
    return frames


def _unrecorded(outings: list[Outing]) -> list[str]:
    rooms = dict.fromkeys(outing.room for outing in outings if not outing.files)
    return [f"No signals were recorded during a walk in {room!r}, so that one is left out" for room in rooms]

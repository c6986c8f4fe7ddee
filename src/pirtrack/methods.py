"""Opens stored models and galleries, each by its own method, and the tracker that uses them."""

from __future__ import annotations

from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.site import Site
from pirtrack.tracking.estimator import Model
from pirtrack.tracking.tracker import Tracker


def load_model(path: str | Path) -> Model:
    """Open what `pirtrack fit` wrote, for `Tracker(site, model=...)`."""
    from pirtrack.calibration.model.calibrated import METHOD, CalibratedModel
    from pirtrack.formats.model_file import ModelFile

    file = ModelFile.load(path)
    if file.method == METHOD:
        return CalibratedModel(file)
    if file.method == "pirils":
        from pirtrack.papers.pirils.method import PirilsModel

        return PirilsModel(file)
    raise InputError(f"{path}: uses the method {file.method!r}, which this release lacks; upgrade pirtrack")


def load_tracker(
    site: Site, people: int | None = None, model: Path | None = None, gallery: Path | None = None
) -> Tracker:
    """A new tracker, with its model and its gallery read from files."""
    namer = None
    if gallery:
        from pirtrack.formats.gallery import Gallery
        from pirtrack.tracking.association.naming import Namer

        namer = Namer(site, Gallery.load(gallery))
    return Tracker(site, people, load_model(model) if model else None, namer)

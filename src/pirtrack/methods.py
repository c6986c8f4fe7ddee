"""A model file knows its method; this opens it as that method's model."""

from __future__ import annotations

from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile
from pirtrack.tracking.estimator import Model
from pirtrack.tracking.perception.calibrated import METHOD, CalibratedModel


def load_model(path: str | Path) -> Model:
    """Open what `pirtrack fit` wrote, for `Tracker(site, model=...)`."""
    file = ModelFile.load(path)
    if file.method == METHOD:
        return CalibratedModel(file)
    if file.method == "pirils":
        from pirtrack.papers.pirils.method import PirilsModel

        return PirilsModel(file)
    raise InputError(f"{path}: uses the method {file.method!r}, which this release lacks; upgrade pirtrack")

"""Many independent recordings of one site, each tracked into a file of its own."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.recording import read_recording
from pirtrack.formats.tracks import write_tracks
from pirtrack.methods import load_tracker
from pirtrack.parallel import EVERY_CORE, Workers
from pirtrack.progress import Progress, unwatched
from pirtrack.site import Site

TRACKS_SUFFIX = ".tracks.csv"
_RECORDINGS = (".csv", ".tsv", ".txt", ".log", ".dat")


class Settings(NamedTuple):
    """What `load_tracker` takes. Files go by name, so that it is cheap to send to another process."""

    site: Site
    people: int | None = None
    model: Path | None = None
    gallery: Path | None = None


def destinations(sources: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Where each recording's tracks go. A folder stands for the recordings below it, and its tree is mirrored."""
    made_from: dict[Path, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: there is no such file or folder")
        found = {Path(source.name): source}
        if source.is_dir():
            below = (path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file())
            found = {path: source / path for path in below if _is_recording(path)}
        if not found:
            raise InputError(f"{source}: has no file that ends in {', '.join(_RECORDINGS)}; name the recordings")
        for relative, path in found.items():
            target = folder / relative.with_name(Path(relative.name.removesuffix(".gz")).stem + TRACKS_SUFFIX)
            if (other := made_from.setdefault(target, path)) != path:
                raise InputError(f"{other} and {path} would both be tracked into {target}; rename one")
    return {path: target for target, path in made_from.items()}


def _is_recording(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    hidden = any(part.startswith(".") for part in path.parts)
    return name.endswith(_RECORDINGS) and not name.endswith((TRACKS_SUFFIX, ".truth.csv")) and not hidden


def track_archive(
    settings: Settings,
    targets: dict[Path, Path],
    times: TimeOptions = TimeOptions(),  # noqa: B008  (a named tuple cannot change)
    workers: Workers = EVERY_CORE,
    progress: Progress = unwatched,
) -> Iterator[str]:
    """Yields why each recording that cannot be tracked could not. The others are tracked all the same.

    A cluster's workers must see every file under the same absolute path.
    """
    if not targets:
        return
    load_tracker(*settings)  # what is wrong for every recording is said once
    folder = Path(os.path.commonpath([target.absolute().parent for target in targets.values()]))
    folder.mkdir(parents=True, exist_ok=True)
    # A worker that is killed cannot clear up its half file, so none writes among the results.
    with TemporaryDirectory(prefix=".drafts-", dir=folder, ignore_cleanup_errors=True) as drafts:
        jobs = [(recording.absolute(), Path(drafts, f"{n}.csv")) for n, recording in enumerate(targets)]
        problems = workers.map(partial(_track_one, settings, times), jobs, progress)
        for (_, draft), target, problem in zip(jobs, targets.values(), problems, strict=True):
            if problem:
                yield problem
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)


def _track_one(settings: Settings, times: TimeOptions, job: tuple[Path, Path]) -> str | None:
    path, target = job
    if not target.parent.is_dir():
        raise InputError(f"a worker does not see {target.parent.parent}; all need the folders under the same paths")
    try:
        recording = read_recording(path, site=settings.site, **times._asdict())
        with replacing(target) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            write_tracks(file, load_tracker(*settings).track(recording), recording.clock, site=settings.site)
    except (InputError, FileNotFoundError, PermissionError) as error:
        return str(error) if str(path) in str(error) else f"{path}: {error}"
    return None

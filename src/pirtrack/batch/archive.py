"""Many independent recordings of one site, each tracked into a file of its own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pirtrack.batch.jobs import Job, no_recordings, recordings_below
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.recording import read_recording
from pirtrack.formats.tracks import write_tracks
from pirtrack.methods import load_tracker
from pirtrack.site import Site


class Settings(NamedTuple):
    """What `load_tracker` takes. Files go by name, so that it is cheap to send to another process."""

    site: Site
    people: int | None = None
    model: Path | None = None
    gallery: Path | None = None


def tracking_jobs(settings: Settings, sources: Sequence[Path], folder: Path, times: TimeOptions) -> list[Job]:
    """A folder stands for the recordings below it, and its tree is mirrored."""
    load_tracker(*settings)  # what is wrong for every recording is said once
    learned = [path for path in (settings.model, settings.gallery) if path]
    described = repr((settings.site.model_dump_json(), settings[1:], times))
    jobs: dict[Path, Job] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: there is no such file or folder")
        if not (found := recordings_below(source, folder) if source.is_dir() else [source]):
            raise no_recordings(source)
        for path in found:
            relative = path.relative_to(source if source.is_dir() else source.parent)
            target = folder / relative.with_name(Path(relative.name.removesuffix(".gz")).stem + ".tracks.csv")
            job = Job(path, partial(_track, settings, times, path.absolute()), (target,), (path, *learned), described)
            if (other := jobs.setdefault(target, job).name) != path:
                raise InputError(f"{other} and {path} would both be tracked into {target}; rename one")
    return [*jobs.values()]


def _track(settings: Settings, times: TimeOptions, path: Path, drafts: Sequence[Path]) -> None:
    recording = read_recording(path, site=settings.site, **times._asdict())
    with drafts[0].open("w", encoding="utf-8", newline="") as file:
        write_tracks(file, load_tracker(*settings).track(recording), recording.clock, site=settings.site)

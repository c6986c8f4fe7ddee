"""Jobs that turn files into files, spread over workers, and what each result was made from."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pirtrack.errors import InputError
from pirtrack.parallel import EVERY_CORE, Workers
from pirtrack.progress import Progress, unwatched

JOURNAL = ".made-from"
JOURNAL_VERSION = 1
_RECORDINGS = (".csv", ".tsv", ".txt", ".log", ".dat", ".xlsx", ".xls", ".ods", ".zip", ".db")
_RESULTS = (".tracks.csv", ".truth.csv", ".report.csv")


class Job(NamedTuple):
    name: Path
    work: Callable[[Sequence[Path]], None]
    """Writes a file for each of the targets, at the paths that it is given."""
    targets: tuple[Path, ...]
    sources: tuple[Path, ...]
    """Every file that it reads."""
    settings: str
    """Everything else on which its results depend."""


def recordings_below(folder: Path, apart_from: Path) -> list[Path]:
    """Hidden files, spreadsheets' lock files, truths and earlier results are passed over."""
    results = apart_from.resolve()
    return [
        path
        for path in sorted(folder.rglob("*"))
        if (name := path.name.lower().removesuffix(".gz")).endswith(_RECORDINGS)
        and not (name.endswith(_RESULTS) or name == "truth.csv")
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and (folder.resolve().is_relative_to(results) or not path.resolve().is_relative_to(results))
        and path.is_file()
    ]


def no_recordings(folder: Path) -> InputError:
    return InputError(f"{folder}: has no file that ends in {', '.join(_RECORDINGS)}")


def unfinished(jobs: Sequence[Job], folder: Path) -> list[Job]:
    """Those whose results are missing, were changed, or were made from other files, settings or another release."""
    done: set[str] = set()
    with suppress(FileNotFoundError):
        done = {*(folder / JOURNAL).read_text("ascii", "replace").split()}
    return [job for job in jobs if _receipt(job, _states(job.sources)) not in done]


def run_jobs(
    jobs: Sequence[Job], folder: Path, workers: Workers = EVERY_CORE, progress: Progress = unwatched
) -> Iterator[tuple[Job, str]]:
    """Yields each job that cannot be done, and why. The others are done all the same.

    A cluster's workers must see every file under the same absolute path.
    """
    folder.mkdir(parents=True, exist_ok=True)
    # A worker that is killed cannot clear up its half file, so none writes among the results.
    with TemporaryDirectory(prefix=".drafts-", dir=folder.absolute(), ignore_cleanup_errors=True) as drafts:
        tasks = [(job, [Path(drafts, f"{n}.{target.name}") for target in job.targets]) for n, job in enumerate(jobs)]
        sources = [_states(job.sources) for job in jobs]  # before they are read, as a log may still be growing
        for (job, own), before, problem in zip(tasks, sources, workers.map(_attempt, tasks, progress), strict=True):
            if problem:
                yield job, problem
                continue
            for draft, target in zip(own, job.targets, strict=True):
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
            with (folder / JOURNAL).open("a", encoding="ascii") as journal:
                journal.write(f"\n{_receipt(job, before)}")


def _attempt(task: tuple[Job, list[Path]]) -> str | None:
    job, drafts = task
    if not drafts[0].parent.is_dir():
        raise InputError(f"a worker does not see {drafts[0].parent.parent}; all need the folders under the same paths")
    try:
        job.work(drafts)
    except (InputError, FileNotFoundError, PermissionError) as error:
        return str(error) if str(job.name) in str(error) else f"{job.name}: {error}"
    return None


def _states(paths: Sequence[Path]) -> list[object]:
    found = [path.stat() if path.exists() else None for path in paths]
    return [
        (str(path.resolve()), own and (own.st_size, own.st_mtime_ns)) for path, own in zip(paths, found, strict=True)
    ]


def _receipt(job: Job, sources: list[object]) -> str:
    facts = [version("pirtrack"), job.settings, sources, _states(job.targets)]
    return f"{JOURNAL_VERSION}:{hashlib.sha256(json.dumps(facts).encode()).hexdigest()}"

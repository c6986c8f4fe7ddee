"""A user's own method: a Python function, or files that any program wrote for the exported cases."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import tomlkit

from pirtrack.benchmarking.cases import Answer, Case, NamedWalk
from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.dataframes import readings_table, tracks_table
from pirtrack.formats.merging import joined
from pirtrack.formats.recording_writer import write_recording
from pirtrack.formats.tracks import read_tracks, write_tracks
from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.site import Site
from pirtrack.tables import frames_of

if TYPE_CHECKING:
    from pandas import DataFrame

_SECONDS = Clock()


class CaseInput(NamedTuple):
    """A case without its truth. Times are seconds."""

    task: str
    site: Site
    readings: DataFrame
    people: int | None
    training: tuple[DataFrame, DataFrame] | None
    """Readings and their truth."""
    enrolled: dict[str, DataFrame]


def _training(case: Case) -> tuple[Readings, list[Frame]]:
    return joined(walk for walk, _ in case.training), [frame for _, truth in case.training for frame in truth]


def ask(function: Callable[[CaseInput], Any], task: str, case: Case) -> list[Answer]:
    """The function returns tracks, or a table of start, end and name where people are enrolled. None skips a task."""
    readings, truth = _training(case)
    training = (readings_table(readings, _SECONDS), tracks_table(truth, _SECONDS)) if truth else None
    enrolled = {name: readings_table(walks, _SECONDS) for name, walks in case.enrolled.items()}
    given = function(
        CaseInput(task, case.site, readings_table(case.readings, _SECONDS), case.people, training, enrolled)
    )
    if given is None:
        return []
    if case.enrolled:
        return [_names(given.to_dict("records") if hasattr(given, "columns") else [{}], f"the answer to {task}")]
    return [_tracks(case, frames_of(given)[0], f"the answer to {task}")]


def export(case: Case, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    site = case.site.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    (folder / "site.toml").write_text(tomlkit.dumps(site), encoding="utf-8")
    readings, truth = _training(case)
    recordings = {"recording": case.readings} | {f"enrolled-{name}": walks for name, walks in case.enrolled.items()}
    for name, recording in (recordings | ({"training": readings} if truth else {})).items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            ids = dict.fromkeys([*recording.signals, *(sensor.id for sensor in case.site.sensors)])
            write_recording(file, [recording], ids, _SECONDS)
    for name, frames in (("recording", case.truth), ("training", truth)):
        if frames:
            with (folder / f"{name}.truth.csv").open("w", encoding="utf-8", newline="") as file:
                write_tracks(file, frames, _SECONDS)
    if case.walks:
        with (folder / "recording.truth.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([NamedWalk._fields, *case.walks])


def read_answer(case: Case, folder: Path) -> list[Answer]:
    if not (path := folder / ("names.csv" if case.enrolled else "tracks.csv")).is_file():
        return []
    if case.enrolled:
        return [_names(csv.DictReader(path.read_text(encoding="utf-8-sig", errors="replace").splitlines()), path)]
    return [_tracks(case, read_tracks(path)[0], path)]


def _tracks(case: Case, frames: Sequence[Frame], source: object) -> Answer:
    rooms = {person.room for frame in frames for person in frame.people}
    if unknown := rooms - {*case.site.room_named, *[None] * (len(case.site.rooms) == 1)}:
        raise InputError(f"{source}: has the room {unknown.pop()!r}; the site's are {', '.join(case.site.room_named)}")
    if case.people and any(person.x is None for frame in frames for person in frame.people):
        raise InputError(f"{source}: needs x and y for everyone")
    if frames and not (frames[0].time <= case.readings.end and case.readings.start <= frames[-1].time + 1):
        raise InputError(f"{source}: its times must be those of the readings, in seconds")
    return Answer.of_frames(case, frames)


def _names(rows: Iterable[Mapping[str, Any]], source: object) -> Answer:
    try:
        return Answer(walks=[NamedWalk(float(row["start"]), float(row["end"]), str(row["name"])) for row in rows])
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{source}: needs the columns start and end, in seconds, and name") from None

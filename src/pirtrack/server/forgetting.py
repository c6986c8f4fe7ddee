"""Takes a person out of a data folder, whichever way they left the gallery."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path

from pirtrack.server.data_folder import FolderInUse, claim, read_kept, set_aside_in
from pirtrack.server.history.database import FILE_NAME
from pirtrack.server.history.reader import History
from pirtrack.server.history.retention import Retention
from pirtrack.server.history.writer import HistoryWriter

ENROLMENT_FILE = "enrolment.json"
Enrolled = Mapping[str, Collection[str]]
"""The keys of each person's walks."""


def forget(writer: HistoryWriter, name: str, walk_keys: Collection[str]) -> None:
    """Their name, the recent walks that were theirs, and the damaged files in which either may lie."""
    walks = History(writer.folder).walks()
    writer.forget(name, [each.walk.start for each in walks if each.name == name or each.walk.key in walk_keys])
    for path in set_aside_in(writer.folder):
        if FILE_NAME in path.name or path.name.endswith((".gallery", ENROLMENT_FILE)):
            path.unlink()


def forget_while_stopped(folder: Path, name: str, walk_keys: Collection[str]) -> None:
    """If this is a data folder. A running server sees to it by itself."""
    if (folder / FILE_NAME).exists():
        try:
            with closing(claim(folder)), closing(HistoryWriter(folder, Retention())) as writer:
                if read_kept(folder / ENROLMENT_FILE, lambda content: json.loads(content)["name"]) == name:
                    (folder / ENROLMENT_FILE).unlink()
                forget(writer, name, walk_keys)
        except FolderInUse:
            pass


def follow_gallery(writer: HistoryWriter, before: Enrolled, after: Enrolled) -> None:
    renamed, still_enrolled = renamings(before, after), {key for keys in after.values() for key in keys}
    for name in before.keys() - after.keys():
        if name in renamed:
            writer.rename(name, renamed[name])
        elif len(before[name]) > 1 or name in History(writer.folder).names():
            # Otherwise one label was taken back, and its walk can still get another.
            forget(writer, name, {*before[name]} - still_enrolled if len(before[name]) > 1 else ())


def renamings(before: Enrolled, after: Enrolled) -> dict[str, str]:
    """Who has gone, with all their walks now under one other name. A single walk may just have been named wrongly."""
    owners = {key: name for name, keys in after.items() for key in keys}
    renamed = {}
    for name in before.keys() - after.keys():
        new_name, *others = (owners.get(key) for key in before[name])
        if new_name and set(others) == {new_name}:
            renamed[name] = new_name
    return renamed

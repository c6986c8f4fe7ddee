"""Where results and progress go."""

from __future__ import annotations

import gzip
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.progress import Progress, unwatched

_NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".docx", ".pdf", ".png", ".parquet", ".sqlite", ".db", ".zip", ".xz")


def check_names_a_file(path: Path) -> None:
    """A `Path` forgets its last slash, so the command line is asked whether a folder was meant."""
    words = (word.split("=", 1)[-1] if word.startswith("--") else word for word in sys.argv[1:])
    if any(word.endswith(("/", os.sep)) and Path(word) == path for word in words):
        raise InputError(f"{path}{os.sep}: is a folder; name a file in it")


def is_standard_output(path: Path | None) -> bool:
    return path is None or str(path) == "-"


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that appears only once it is whole, gzipped if its name says so."""
    if path is None or is_standard_output(path):
        yield sys.stdout
        return
    check_names_a_file(path)
    if path.suffix.lower() in _NOT_TEXT:
        raise InputError(f"{path}: this result is text, and cannot be a {path.suffix} file; spreadsheets open .csv")
    with replacing(path) as draft, draft.open("wb") as raw:
        stream = gzip.GzipFile(path.name, "wb", 6, raw) if path.suffix.lower() == ".gz" else raw
        with io.TextIOWrapper(stream, encoding="utf-8", newline="") as file:
            yield file


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A bar on standard error, where that is a terminal."""
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=1)
        yield lambda done: bar.update(task, completed=done)

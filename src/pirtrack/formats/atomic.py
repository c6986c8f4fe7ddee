"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pirtrack.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a draft to write, with the same suffix. It takes the place of `path` only if the block succeeds."""
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a pipe or a device must not be replaced
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")
    draft = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)  # the user has never heard of the draft
        raise
    finally:
        with suppress(OSError):
            draft.unlink()

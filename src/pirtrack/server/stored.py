"""Small JSON files in the data folder, each the content of one pydantic model. `read_kept` reads them."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel

from pirtrack.formats.atomic import replacing


def store(path: Path, content: BaseModel) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(content.model_dump_json(), encoding="utf-8")

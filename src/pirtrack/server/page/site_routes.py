"""The editor's routes: the site file and the picture of the plan."""

from __future__ import annotations

import hashlib
import threading
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.site_file import MAX_SITE_BYTES, load_site
from pirtrack.formats.site_text import rewritten, with_origins
from pirtrack.server.page.calibration_walks import Walks
from pirtrack.server.page.drafts import DraftTable, checked, doubts, located
from pirtrack.server.page.effects import effects
from pirtrack.server.page.picture import FILE_PATTERN, Pictures, Placement
from pirtrack.server.service import Service
from pirtrack.site import Name

BACKUPS_KEPT = 100
MOST_DOUBTS = 3


class Saving(BaseModel):
    site: DraftTable
    picture: Placement | None = None
    text: str = Field("", max_length=MAX_SITE_BYTES)
    """The file as the editor first read it. Every save starts from that, so an undo brings comments back too."""
    version: str | None
    """Of the file and the picture that this save replaces."""
    editor: Name | None = None
    """The same for all saves of one draft, which never conflict with each other even if an answer was lost."""


def router(service: Service) -> APIRouter:
    routes, saving_lock = APIRouter(), threading.Lock()
    pictures = Pictures(service.data / "picture")
    walks = Walks(service.data / "calibration")
    last_save: tuple[str | None, str | None] = (None, None)

    def content() -> bytes | None:
        return service.site_path.read_bytes() if service.site_path.exists() else None

    @routes.get("/site")
    def read_site() -> dict[str, Any]:
        """From the file, which may have been changed by hand since the server read it."""
        with saving_lock:
            if (old := content()) is not None:
                load_site(service.site_path)
            text, picture = (old or b"").decode("utf-8-sig"), pictures.placed()
        stored = {"site": with_origins(text), "text": text, "picture": picture}
        return stored | {"version": _version(old, picture), "file": service.site_path.name}

    @routes.get("/site/version")
    def read_version() -> str | None:
        with saving_lock:
            return _version(content(), pictures.placed())

    @routes.post("/site/check")
    def check_site(draft: Annotated[DraftTable, Body(embed=True, alias="site")]) -> dict[str, Any]:
        try:
            site = checked(draft)
        except InputError as error:
            return {"problem": located(error, draft)._asdict(), "doubts": [], "effects": []}
        doubtful = [remark._asdict() for remark in islice(doubts(site), MOST_DOUBTS)]
        return {"problem": None, "doubts": doubtful, "effects": list(effects(service, walks, site))}

    @routes.post("/site")
    def save_site(saving: Saving) -> dict[str, str | None]:
        nonlocal last_save
        site, new = checked(saving.site), rewritten(saving.text, saving.site).encode()
        if len(new) > MAX_SITE_BYTES:
            raise InputError(f"the site would be larger than {MAX_SITE_BYTES // 10**6} MB, the limit for its file")
        with saving_lock:
            before, after = _version(old := content(), pictures.placed()), _version(new, saving.picture)
            if before not in (saving.version, after) and not (saving.editor and last_save == (saving.editor, before)):
                raise HTTPException(409, f"{service.site_path.name} or its picture was changed elsewhere meanwhile")
            try:
                if new != old:
                    _write(service, old, new)
                pictures.place(saving.picture)
            except OSError as error:
                raise InputError(f"could not save {service.site_path}: {error.strerror}") from None
            last_save = saving.editor, after
            service.set_site(site)
        return {"version": after}

    @routes.get("/picture")
    def placement() -> Placement | None:
        return pictures.placed()

    @routes.post("/picture")
    async def upload(request: Request) -> Placement:
        """The server's guard has limited the body's size."""
        return await run_in_threadpool(pictures.add, await request.body())

    @routes.get("/picture/{name}")
    def picture(name: Annotated[str, Path(pattern=FILE_PATTERN)]) -> FileResponse:
        if not (path := pictures.folder / name).is_file():
            raise HTTPException(404)
        return FileResponse(path, media_type="image/webp", headers={"Cache-Control": "private, max-age=86400"})

    return routes


def _version(content: bytes | None, picture: Placement | None) -> str | None:
    placed = picture.model_dump_json() if picture else ""
    return None if content is None else hashlib.sha256(content + placed.encode()).hexdigest()


def _write(service: Service, old: bytes | None, new: bytes) -> None:
    if old is not None:
        (backups := service.data / "backups").mkdir(exist_ok=True)
        (backups / f"site-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.toml").write_bytes(old)
        # The very first stays: it may be the one that was written by hand.
        for surplus in sorted(backups.glob("site-*.toml"))[1:-BACKUPS_KEPT]:
            surplus.unlink()
    with replacing(service.site_path) as draft:
        draft.write_bytes(new)

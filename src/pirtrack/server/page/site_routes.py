"""The editor's routes: the site file and the picture of the plan."""

from __future__ import annotations

import hashlib
import threading
import tomllib
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.site_file import MAX_SITE_BYTES, load_site, site_from_table
from pirtrack.formats.site_text import rewritten, without_origins
from pirtrack.server.page.picture import FILE_PATTERN, Pictures, Placement
from pirtrack.server.service import Service
from pirtrack.site import Site

BACKUPS_KEPT = 100


@with_config(ConfigDict(extra="allow"))
class _Entry(TypedDict, total=False):
    _origin: int


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True))
class DraftTable(TypedDict, total=False):
    """The content of a site file. `checked` looks at the rest."""

    version: int
    name: str
    residents: int
    pets: int
    room: list[_Entry]
    door: list[_Entry]
    zone: list[_Entry]
    sensor: list[_Entry]


class Saving(BaseModel):
    site: DraftTable
    picture: Placement | None = None
    version: str | None
    """Of the file that the draft was made from."""


def checked(draft: DraftTable) -> Site:
    """The site of an editor's draft. Its mistakes are named without a file."""
    try:
        return site_from_table(without_origins(draft), "")
    except InputError as error:
        raise InputError(str(error).removeprefix(": ")) from None


def router(service: Service) -> APIRouter:
    routes = APIRouter()
    pictures, saving_lock = Pictures(service.data / "picture"), threading.Lock()

    def content() -> bytes | None:
        return service.site_path.read_bytes() if service.site_path.exists() else None

    @routes.get("/site")
    def read_site() -> dict[str, Any]:
        """From the file, which may have been changed by hand since the server read it."""
        if (old := content()) is not None:
            load_site(service.site_path)
        table = None if old is None else tomllib.loads(old.decode("utf-8-sig"))
        return {"site": table, "version": _version(old), "picture": pictures.placed(), "file": service.site_path.name}

    @routes.post("/site/check")
    def check_site(site: Annotated[DraftTable, Body(embed=True)]) -> dict[str, str | None]:
        try:
            checked(site)
        except InputError as error:
            return {"problem": str(error)}
        return {"problem": None}

    @routes.post("/site")
    def save_site(saving: Saving) -> dict[str, str | None]:
        site = checked(saving.site)
        with saving_lock:
            if _version(old := content()) != saving.version:
                raise HTTPException(409, f"{service.site_path.name} was changed elsewhere meanwhile; discard, and redo")
            new = rewritten((old or b"").decode("utf-8-sig"), saving.site).encode()
            if len(new) > MAX_SITE_BYTES:
                raise InputError(f"the site would be larger than {MAX_SITE_BYTES // 10**6} MB, the limit for its file")
            try:
                if new != old:
                    _write(service, old, new)
                pictures.place(saving.picture)
            except OSError as error:
                raise InputError(f"could not save {service.site_path}: {error.strerror}") from None
            service.set_site(site)
        return {"version": _version(new)}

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


def _version(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _write(service: Service, old: bytes | None, new: bytes) -> None:
    if old is not None:
        (backups := service.data / "backups").mkdir(exist_ok=True)
        (backups / f"site-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.toml").write_bytes(old)
        # The very first stays: it may be the one that was written by hand.
        for surplus in sorted(backups.glob("site-*.toml"))[1:-BACKUPS_KEPT]:
            surplus.unlink()
    with replacing(service.site_path) as draft:
        draft.write_bytes(new)

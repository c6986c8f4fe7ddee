"""The picture of the floor plan. Only its pixels are kept, so an upload can run nothing and carries no metadata."""

from __future__ import annotations

import hashlib
import io
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.server.data_folder import read_kept
from pirtrack.server.stored import store
from pirtrack.site import Metres

MAX_PIXELS = 60_000_000
STORED_SIDE_PX = 2400
UNUSED_KEPT = 10
FILE_PATTERN = r"^[0-9a-f]{16}\.webp$"


class Placement(BaseModel):
    """Where a picture lies on the plan: its lower left corner and its size, in metres."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    file: Annotated[str, Field(pattern=FILE_PATTERN)]
    x: Metres = 0
    y: Metres = 0
    width: Annotated[float, Field(gt=0, le=20_000)]
    height: Annotated[float, Field(gt=0, le=20_000)]


class Pictures:
    """The folder that holds the picture in use, and uploads that no saved site uses yet."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._placement = folder / "placement.json"

    def add(self, upload: bytes) -> Placement:
        """Keep an upload, laid out ten metres wide until the user sets its scale."""
        from PIL import Image, ImageOps

        try:
            with Image.open(io.BytesIO(upload), formats=("PNG", "JPEG", "WEBP", "GIF", "BMP")) as opened:
                if opened.width * opened.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                # Converting 16 bits a pixel to 8 would clip them to white.
                shallow = opened.point(lambda level: level / 257).convert("L") if opened.mode == "I;16" else opened
                shallow.thumbnail((STORED_SIDE_PX, STORED_SIDE_PX))
                pixels = ImageOps.exif_transpose(shallow).convert("RGBA")
        except Image.DecompressionBombError:
            raise InputError(f"the picture has more than {MAX_PIXELS // 10**6} million pixels; scale it down") from None
        except (OSError, SyntaxError, ValueError):
            raise InputError("that is not a PNG, JPEG or WebP picture; of a PDF or SVG, take a screenshot") from None
        paper = Image.new("RGB", pixels.size, "white")
        paper.paste(pixels, mask=pixels)
        name = f"{hashlib.sha256(upload).hexdigest()[:16]}.webp"
        self.folder.mkdir(exist_ok=True)
        with replacing(self.folder / name) as draft:
            paper.save(draft, quality=88, method=2)
        return Placement(file=name, width=10, height=10 * paper.height / paper.width)

    def placed(self) -> Placement | None:
        return read_kept(self._placement, Placement.model_validate_json)

    def place(self, placement: Placement | None) -> None:
        """Use this picture, or none. Of the others, the newest few stay, for undo."""
        if placement is None:
            self._placement.unlink(missing_ok=True)
        else:
            store(self._placement, placement)
        unused = [path for path in self.folder.glob("*.webp") if not placement or path.name != placement.file]
        for path in sorted(unused, key=lambda path: path.stat().st_mtime)[:-UNUSED_KEPT]:
            path.unlink()

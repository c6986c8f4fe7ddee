"""Saves what is readable of a gallery that was cut short."""

from __future__ import annotations

import json
from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery

LENGTH_BYTES = 8
"""A safetensors file begins with the length of its header."""


def salvaged(damaged: Path) -> Gallery:
    """A copy is filled up with zeros, and the walks that lie in those are left out."""
    content, copy = damaged.read_bytes(), damaged.with_name(".salvage.gallery")
    try:
        body = LENGTH_BYTES + int.from_bytes(content[:LENGTH_BYTES], "little")
        size = body + json.loads(content[LENGTH_BYTES:body])["samples"]["data_offsets"][1]
        whole_samples = min(len(content), size) - (min(len(content), size) - body) % 16
        with copy.open("wb") as file:
            file.write(content[:whole_samples])
            file.truncate(size)
        gallery = Gallery.load(copy)
    except (InputError, OSError, ValueError, LookupError, TypeError):
        return Gallery()
    finally:
        copy.unlink(missing_ok=True)
    walks = (walk for own in gallery.people.values() for walk in own)
    gallery.discard(*(walk.key for walk in walks if not all(times[-1] for times, _ in walk.signals.values())))
    return gallery

"""Writes an edited site over the text of its file, changing only what changed, so that comments stay."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit

from pirtrack.errors import InputError

PARTS = ("room", "door", "zone", "sensor")
ORIGIN = "_origin"
"""An entry's place among those of its kind in the file. It lets a renamed entry keep its comments."""
_NAMING_KEYS = {"name", "id", "uid", "room", "floor", "joins", "leads_to", "topic"}

# The comment lines directly above a header are about that entry. tomlkit would give them to the entry before.
_ENTRY = re.compile(rf"""^(?:[ \t]*#.*\n)*[ \t]*\[\[[ \t]*["']?({"|".join(PARTS)})["']?[ \t]*\]\]""", re.MULTILINE)


def with_origins(text: str) -> dict[str, Any]:
    """The content of a file, ready to be edited."""
    table = _content(text)
    return table | {part: [entry | {ORIGIN: n} for n, entry in enumerate(table.get(part, ()))] for part in PARTS}


def _content(text: str) -> dict[str, Any]:
    """A name may be written as a number, as in `floor = 1`. Here it is text, as it is in a Site."""

    def named(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {key: named(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [named(item, key) for item in value]
        return str(value) if key in _NAMING_KEYS else value

    return named(tomllib.loads(text))


def without_origins(table: Mapping[str, Any]) -> dict[str, Any]:
    """The content of the file: no origins, and no empty lists of entries."""
    parts = {part: [_bare(entry) for entry in table.get(part, ())] for part in PARTS}
    return {key: value for key, value in {**table, **parts}.items() if value != []}


def rewritten(text: str, edited: Mapping[str, Any]) -> str:
    """`text`, changed to hold `edited`. Entries stay where they are; a new one follows the last of its kind."""
    try:
        result = _merged(text.replace("\r\n", "\n"), edited)
        if _content(result) == without_origins(edited):
            return result.replace("\n", "\r\n") if "\r\n" in text else result
    except ValueError:
        pass  # what looked like a header was inside a string
    raise InputError("the site file is laid out in a way that the editor cannot keep; nothing was saved")


def _merged(text: str, edited: Mapping[str, Any]) -> str:
    head, old = _split(text)
    wanted = without_origins(edited)
    document = tomlkit.parse(head)
    inline = [part for part in PARTS if part in document]  # room = [{...}, {...}]
    _update(document, {key: value for key, value in wanted.items() if key not in PARTS or key in inline})

    blocks: list[tuple[str, str]] = []
    kept = {(part, entry.get(ORIGIN)): entry for part in PARTS for entry in edited.get(part, ())}
    seen = dict.fromkeys(PARTS, 0)
    for part, block in old:
        entry = kept.get((part, seen[part]))
        seen[part] += 1
        blocks.append((part, _changed(block, part, _bare(entry)) if entry else _closing_comments(block)))
    for part in PARTS:
        new = [_bare(entry) for entry in edited.get(part, ()) if ORIGIN not in entry and part not in inline]
        kinds = [kind for kind, _ in blocks]
        earlier = (part,) if part in kinds else PARTS[: PARTS.index(part)]
        after = max((n + 1 for n, kind in enumerate(kinds) if kind in earlier), default=0)
        blocks[after:after] = [(part, tomlkit.dumps({part: [entry]})) for entry in new]

    pieces = [piece.strip("\n") for piece in (tomlkit.dumps(document), *(block for _, block in blocks))]
    return "\n\n".join(piece for piece in pieces if piece) + "\n"


def _bare(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != ORIGIN}


def _split(text: str) -> tuple[str, list[tuple[str, str]]]:
    """What comes before the first entry, and each entry's kind and text."""
    headers = list(_ENTRY.finditer(text))
    cuts = [header.start() for header in headers] + [len(text)]
    return text[: cuts[0]], [(header[1], text[cuts[n] : cuts[n + 1]]) for n, header in enumerate(headers)]


def _changed(block: str, part: str, entry: Mapping[str, Any]) -> str:
    if _content(block)[part][0] == entry:
        return block
    closing = _closing_comments(block)
    document: Any = tomlkit.parse(block.removesuffix(closing).rstrip("\n") + "\n")
    _update(document[part][0], entry)
    return tomlkit.dumps(document) + closing


def _closing_comments(block: str) -> str:
    """What follows an entry's last key after an empty line, such as the title of the next group."""
    lines = block.splitlines(keepends=True)
    last_key = max(n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
    empty = next((n for n in range(last_key, len(lines)) if not lines[n].strip()), len(lines))
    return "".join(lines[empty:])


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        if key in table:
            _assign(table, key, value)
        else:
            table[key] = value


def _assign(owner: Any, key: str | int, value: Any) -> None:
    """Item by item where it can be, since a list may have comments between its items."""
    old = owner[key]
    if isinstance(old, dict) and isinstance(value, dict):
        _update(old, value)
    elif isinstance(old, list) and isinstance(value, list) and len(old) == len(value):
        for index, item in enumerate(value):
            _assign(old, index, item)
    elif value not in (old, str(old)):
        owner[key] = value

"""Site files: TOML in, a checked Site out."""

from __future__ import annotations

import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pirtrack.errors import InputError, InputWarning
from pirtrack.site import Site, suggestion

MAX_SITE_BYTES = 4_000_000
EXAMPLES = Path(__file__).parents[1] / "examples"
_TOML_ADVICE = {
    "Invalid value": '; write text in straight quotes, like "hall", and numbers like 0.5',
    "Expected newline": "; write numbers like 0.5, with a point and no unit",
    "Cannot declare": "; begin each entry with double brackets, like [[room]]",
    "Cannot overwrite": "; each entry needs a header of its own, like [[room]], and each key comes once",
}


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def site_path(path: str | Path) -> Path:
    """Where no such file exists, `ceiling`, `wall` and `flat` name the packaged examples."""
    if not Path(path).is_file() and str(path) in example_names():
        return EXAMPLES / f"{path}.toml"
    if not Path(path).exists():
        nearby = [str(other) for other in Path(path).parent.glob("*.toml")]
        raise InputError(f"{path}: there is no such site file{suggestion(str(path), [*example_names(), *nearby])}")
    return Path(path)


def load_site(path: str | Path) -> Site:
    """Read a site file, or the example `ceiling`, `wall` or `flat`."""
    path = site_path(path)
    with path.open("rb") as file:
        content = file.read(MAX_SITE_BYTES + 1)
    try:
        table = _parsed(content)
    except InputError as error:
        if path.suffix.lower() == ".toml" or b"[[room" in content:
            raise InputError(f"{path}: {error}") from None
        raise InputError(f"{path}: is not a site file, which is TOML; check the order of the files") from None
    site = site_from_table(table, str(path))
    if stray := site.zones_in_no_room():
        warnings.warn(f"{path}: zone {stray[0]!r}: lies in no room; check its outline", InputWarning, stacklevel=2)
    return site


def _parsed(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_SITE_BYTES:
        raise InputError(f"is larger than {MAX_SITE_BYTES // 10**6} MB, the limit for a site file")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        advice = next((advice for start, advice in _TOML_ADVICE.items() if str(error).startswith(start)), "")
        raise InputError(f"is not valid TOML: {error}{advice}") from None


def site_from_table(table: Mapping[str, Any], source: str) -> Site:
    """Check the content of a site file. A mistake raises InputError with `source`, its place and its cause."""
    for name, field in Site.model_fields.items():
        if field.alias and name in table:  # fine in Python, but beside [[room]] a [[rooms]] would be lost
            raise InputError(f"{source}: unknown key {name!r}; did you mean {field.alias!r}?")
    try:
        return Site.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        if first["type"] == "tuple_type":
            part, *deeper = first["loc"]
            cause = "should be a list in [ ]" if deeper else f"should be written [[{part}]]"
        elif first["type"] == "too_long":
            cause = "has {actual_length} items, and may have {max_length}".format_map(first["ctx"])
        raise InputError(": ".join([source, *_place(table, first["loc"]), cause[0].lower() + cause[1:]])) from None


def _place(table: Mapping[str, Any], location: tuple[int | str, ...]) -> list[str]:
    """("sensor", 2, "position", 0) as ["sensor 's3'", "position", "item 1"]."""
    words = [f"item {step + 1}" if isinstance(step, int) else step for step in location]
    if len(location) > 1 and isinstance(index := location[1], int):
        entry = table[words[0]][index]
        label = entry.get("id", entry.get("name")) if isinstance(entry, dict) else None
        words[:2] = [f"{words[0]} {label!r}" if label else f"{words[0]} {index + 1}"]
    return words

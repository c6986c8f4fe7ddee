"""The arguments of every command that reads a site or recordings."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from pirtrack.cli.output import check_names_a_file
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

_PANEL = "Reading"

SiteFile = Annotated[Path, typer.Argument(metavar="SITE", help="A site file, or ceiling, wall or flat.")]
Recordings = Annotated[
    list[Path],
    typer.Argument(
        metavar="RECORDING",
        help="Samples or a history, as text, a workbook, a zip or a recorder database. - is standard input.",
    ),
]
Rate = Annotated[
    float | None, typer.Option(metavar="HZ", help="Samples a second, where there is no clock.", rich_help_panel=_PANEL)
]
TimeColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of times, if not the first.", rich_help_panel=_PANEL)
]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="For dates with no offset, like Europe/Berlin.", rich_help_panel=_PANEL),
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="dmy|mdy", help="For dates like 01/02/2026.", rich_help_panel=_PANEL)
]
SensorColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column that names each row's sensor.", rich_help_panel=_PANEL)
]
StateColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column that has each row's state.", rich_help_panel=_PANEL)
]
On = Annotated[
    str | None, typer.Option(metavar="WORD,...", help="The file's own words for on.", rich_help_panel=_PANEL)
]
Off = Annotated[
    str | None, typer.Option(metavar="WORD,...", help="The file's own words for off.", rich_help_panel=_PANEL)
]
_OPTIONS = (Rate, TimeColumn, Timezone, DateOrder, SensorColumn, StateColumn, On, Off)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options above, in place of its last parameter, `*, times: TimeOptions`.

    One that it has itself stays its own, and is in `times` too.
    """
    *own, times = (parameters := inspect.signature(command).parameters).values()
    kinds = {name: kind for name, kind in zip(TimeOptions._fields, _OPTIONS, strict=True) if name not in parameters}

    @wraps(command)
    def with_times(**given: Any) -> None:
        options = TimeOptions(*(given.pop(name) if name in kinds else given[name] for name in TimeOptions._fields))
        command(**given, times=options)

    added = [times.replace(name=name, annotation=kind, default=None) for name, kind in kinds.items()]
    with_times.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return with_times


def spare_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse to write over what the command reads, as a recording cannot be made again, or twice to one file."""
    read, written = [path for path in inputs if path and path.is_file()], set[Path]()
    for output in filter(None, outputs):
        check_names_a_file(output)
        if output.is_file() and any(map(output.samefile, read)):
            raise InputError(f"{output}: is read by this command; write to another file")
        if output.resolve() in written:
            raise InputError(f"{output}: is named for two results; give each a file of its own")
        written.add(output.resolve())

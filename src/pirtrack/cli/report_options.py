"""The options of every command that writes reports."""

from __future__ import annotations

from typing import Annotated

import typer

_PANEL = "Report"

WorkHours = Annotated[str, typer.Option(metavar="FROM-TO", help="Like 07:30-16:00.", rich_help_panel=_PANEL)]
WorkDays = Annotated[str, typer.Option(metavar="DAYS", help="Like sun-thu or mon,wed.", rich_help_panel=_PANEL)]

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pirtrack.cli.output import is_standard_output, progress_bar, text_output
from pirtrack.cli.recording_options import SiteFile, spare_inputs
from pirtrack.cli.worker_options import Jobs, Scheduler
from pirtrack.errors import InputError

if TYPE_CHECKING:
    from pirtrack.site import Site

app = typer.Typer()
_PANEL = "Proposing sensors"


@app.command()
def plan(
    site_file: SiteFile,
    plot: Annotated[Path, typer.Option(help="The map to draw, as PNG, SVG or PDF.")] = Path("plan.png"),
    people: Annotated[int, typer.Option(help="The most who walk in one room at a time.")] = 2,
    effort: Annotated[float, typer.Option(help="Scales how much is simulated.")] = 1.0,
    seed: Annotated[int, typer.Option(ge=0, le=10**9, help="Decides the walks and the hardware.")] = 0,
    sensors: Annotated[
        int | None, typer.Option(metavar="N", help="Place this many analog sensors.", rich_help_panel=_PANEL)
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The site file to write.", rich_help_panel=_PANEL)
    ] = None,
    room: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Where they go. May be repeated.", rich_help_panel=_PANEL)
    ] = None,
    mount: Annotated[
        Literal["any", "ceiling", "wall"],
        typer.Option(help="Dome lenses, fan lenses, or either.", rich_help_panel=_PANEL),
    ] = "any",
    height: Annotated[float, typer.Option(help="Of the ceiling, in metres.", rich_help_panel=_PANEL)] = 2.6,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Map coverage and expected error by simulation, and propose where sensors should go."""
    if sensors is None and (output or room):
        raise InputError("-o and --room go with --sensors N; the map goes to --plot")

    from pirtrack.formats.site_file import load_site
    from pirtrack.parallel import Workers
    from pirtrack.planning.plan import assess, propose
    from pirtrack.planning.plot import plot_plan
    from pirtrack.plotting.canvas import check_picture_path

    spare_inputs([output, plot], [site_file])
    check_picture_path(plot)
    site, workers = load_site(site_file), Workers(jobs, scheduler)
    if sensors is not None:
        with text_output(output) as file:
            with progress_bar("Searching") as progress:
                site = propose(site, sensors, room or (), mount, height, people, effort, seed, workers, progress)
            file.write(_site_text(site_file, site))
    with progress_bar("Simulating") as progress:
        assessment = assess(site, people, effort, seed, workers, progress)
    plot_plan(site, assessment, plot)
    beside_site = sensors is not None and is_standard_output(output)
    print(_table(assessment), f"The map is in {plot}.", sep="\n\n", file=sys.stderr if beside_site else None)
    if not site.sensors:
        print("There are no sensors yet: add --sensors N -o planned.toml to have them placed.", file=sys.stderr)


def _site_text(source: Path, site: Site) -> str:
    """The file as the user wrote it, with only its sensors changed."""
    from pirtrack.formats.site_file import site_path
    from pirtrack.formats.site_text import ORIGIN, rewritten, with_origins

    text = site_path(source).read_text(encoding="utf-8-sig")
    table = with_origins(text)
    origins = {str(entry["id"]): {ORIGIN: entry[ORIGIN]} for entry in table["sensor"]}
    entries = [
        sensor.model_dump(mode="json", exclude_defaults=True) | origins.get(sensor.id, {}) for sensor in site.sensors
    ]
    return rewritten(text, table | {"sensor": entries})


def _table(assessment: dict[str, Any]) -> str:
    counts = range(1, assessment["people"] + 1)
    width = max(len(room["name"]) for room in [{"name": "room"}, *assessment["rooms"]])
    lines = [f"{'room':{width}}  sensors  covered  error with {' / '.join(map(str, counts))} walking (simulated)"]
    for room in assessment["rooms"]:
        errors = " / ".join(f"{error:.2f}" for error in room["error_m"]) + " m" if room["error_m"] else "-"
        lines.append(f"{room['name']:{width}}  {room['sensors']:7}  {room['covered']:7.0%}  {errors}")
    return "\n".join(lines)

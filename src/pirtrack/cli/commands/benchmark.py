from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from pirtrack.cli.output import progress_bar, text_output
from pirtrack.cli.worker_options import Jobs, Scheduler
from pirtrack.errors import InputError

app = typer.Typer()


@app.command()
def benchmark(
    task: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only these, like 'home-*'. May be repeated.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="Your own method. Needs the tables extra.")
    ] = None,
    export: Annotated[Path | None, typer.Option(metavar="DIR", help="Write every case there, as files.")] = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Exported cases, each with your tracks.csv or names.csv.")
    ] = None,
    casas: Annotated[Path | None, typer.Option(metavar="DIR", help="The CASAS multi-resident ADL set.")] = None,
    sphere: Annotated[Path | None, typer.Option(metavar="DIR", help="The SPHERE Challenge data.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Two cases of each task, to see that it runs.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The Markdown file to write.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score pirtrack, both papers, simple rules and your own method on fixed tasks."""
    from pirtrack.benchmarking import run
    from pirtrack.parallel import Workers

    function = _imported(method) if method else None
    with text_output(output) as file:
        with progress_bar("Benchmarking") as progress:
            results = run.benchmark(
                function,
                tasks=task or (),
                casas=casas,
                sphere=sphere,
                answers=answers,
                export=export,
                quick=quick,
                workers=Workers(jobs, scheduler),
                progress=progress,
            )
        print(results, file=file)


def _imported(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(":")
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = getattr(import_module(module.removesuffix(".py")), function, None) if module and function else None
    except ModuleNotFoundError as error:
        raise InputError(f"--method {name}: {error}") from None
    if not callable(found):
        raise InputError(f"--method {name}: names no function; for the function track in mine.py, give mine:track")
    return found

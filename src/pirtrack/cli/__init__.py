"""The `pirtrack` command: argument parsing and printing only."""

from __future__ import annotations

import atexit
import gc
import os
import pkgutil
import signal
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from pirtrack.cli import commands
from pirtrack.errors import InputError, InputWarning

EXTRA_FOR = {"torch": "train", "onnx": "train", "pandas": "tables", "dask": "cluster", "distributed": "cluster"}


def _app(words: list[str]) -> typer.Typer:
    app = typer.Typer(
        help="Where people are, how many, and who, from passive infrared sensors. Start with `pirtrack demo`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
        callback=_options,
    )
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    # A command that has a module to itself need not wait for the others.
    for name in [word for word in words[:1] if word in modules] or modules:
        app.add_typer(import_module(f"{commands.__name__}.{name}").app)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pirtrack {version('pirtrack')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the release.", callback=_print_version)] = False,
) -> None:
    pass


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _drop_overheads() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small: more threads wait for each other
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it searches every installed package
    # Python would sweep for cycles all through the import of the numeric stack, and again on its way out.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def main() -> None:
    """Run a command, and turn what the user can mend into one line."""
    warnings.showwarning = _show_warning
    warnings.simplefilter("always", InputWarning)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as after Ctrl-C, drafts are cleared up
    _drop_overheads()
    try:
        _app(sys.argv[1:])()
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in EXTRA_FOR:
            raise
        sys.exit(f"error: this needs {error.name}: install pirtrack with its [{EXTRA_FOR[error.name]}] extra")

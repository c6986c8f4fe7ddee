"""Where people are, how many, and who, from passive infrared sensors."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `pirtrack --help` does not wait for the numeric stack.
_HOMES = {
    "Event": "readings",
    "Frame": "frames",
    "InputError": "errors",
    "InputWarning": "errors",
    "Person": "frames",
    "Readings": "readings",
    "RoomState": "frames",
    "Signal": "readings",
    "Site": "site",
    "Tracker": "tracking.tracker",
    "benchmark": "benchmarking.run",
    "load_model": "methods",
    "load_site": "formats.site_file",
    "read_recording": "formats.recording",
    "score": "tables",
    "simulate": "tables",
    "track": "tables",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pirtrack' has no attribute {name!r}")
    return getattr(import_module(f"pirtrack.{_HOMES[name]}"), name)

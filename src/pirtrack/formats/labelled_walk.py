"""A recording together with the true positions that go with it."""

from __future__ import annotations

from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.recording import read_recording
from pirtrack.formats.tracks import read_tracks
from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.site import Site


def read_walk(site: Site, recording: Path, truth: Path, times: TimeOptions) -> tuple[Readings, list[Frame]]:
    read = read_recording(recording, site=site, **times._asdict())
    frames, clock = read_tracks(truth, times._replace(rate=None, time_column=None))
    if not any(person.x is not None for frame in frames for person in frame.people):
        raise InputError(f"{truth}: has no x and y")
    if clash := clock.clash(read.clock, recording):
        raise InputError(f"{truth}: {clash}")
    return read.whole(), frames

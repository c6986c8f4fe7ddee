"""Simulating, tracking and scoring in one call each, with DataFrames in and out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.dataframes import clock_of, frames_from, readings_table, rooms_table, tracks_table
from pirtrack.formats.merging import joined
from pirtrack.formats.recording import Recording, read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.formats.tracks import read_tracks
from pirtrack.frames import Frame
from pirtrack.readings import Readings, Signal
from pirtrack.site import Site
from pirtrack.tracking.estimator import Model
from pirtrack.tracking.tracker import Tracker

if TYPE_CHECKING:
    from pandas import DataFrame

    from pirtrack.evaluation.scores import Scores


class Simulation(NamedTuple):
    readings: DataFrame
    truth: DataFrame


class Tracking(NamedTuple):
    tracks: DataFrame
    rooms: DataFrame


def simulate(
    site: Site | str | Path,
    *,
    seconds: float | None = None,
    days: float | None = None,
    people: int | None = None,
    visits: bool = False,
    seed: int = 0,
    hardware: int = 0,
) -> Simulation:
    """`seconds` of people who walk past every sensor, or `days` of a household under the on/off sensors."""
    site = _site(site)
    if (seconds is None) == (days is None) or not 0 < (seconds or days or 0) < np.inf or (people or 0) < 0:
        raise InputError("give either seconds or days, above 0, and no fewer than 0 people")
    if days:
        from pirtrack.simulation.households.household import Household

        household = Household.of(site, days, seed, people)
        readings, truth, clock = household.readings(), list(household.truth()), Clock(True, UTC)
    else:
        from pirtrack.simulation.world import World

        world = World(site, seed, hardware=hardware).populate(1 if people is None else people, visits)
        stretches, truths = zip(*world.run(max(seconds or 0, 1)), strict=True)
        readings, truth, clock = joined(stretches), [frame for frames in truths for frame in frames], Clock()
    return Simulation(readings_table(readings, clock), tracks_table(truth, clock)[["time", "track", "x", "y", "room"]])


def track(
    site: Site | str | Path,
    readings: Any,
    people: int | None = None,
    model: Model | None = None,
    *,
    rate: float | None = None,
) -> Tracking:
    """From a DataFrame, a dict of columns, an array of (sample, sensor) with its `rate`, Readings, or a file."""
    site = _site(site)
    stream, clock = _stream(site, readings, rate)
    frames = list(Tracker(site, people, model).track(stream))
    return Tracking(tracks_table(frames, clock), rooms_table(frames, clock))


def score(truth: Any, tracks: Any, cutoff: float = 2.0) -> Scores:
    """Each is a DataFrame, a list of frames, or a tracks file."""
    from pirtrack.evaluation import scores

    (true, true_clock), (found, clock) = frames_of(truth), frames_of(tracks)
    if not true:
        raise InputError("the truth has no rows")
    if found and clock and true_clock and (clash := clock.clash(true_clock, "the truth")):
        raise InputError(f"the table of tracks {clash.removesuffix('; give --timezone')}")
    return scores.score(true, found, cutoff)


def frames_of(tracks: Any) -> tuple[Sequence[Frame], Clock | None]:
    if isinstance(tracks, Tracking):
        return frames_from(tracks.tracks)
    if isinstance(tracks, str | PathLike):
        return read_tracks(Path(tracks))
    if hasattr(tracks, "columns"):
        return frames_from(tracks)
    frames = list(tracks) if isinstance(tracks, Iterable) else [tracks]
    if not all(isinstance(frame, Frame) for frame in frames):
        raise InputError(f"tracks must be a DataFrame, frames or a file, not {type(tracks).__name__}")
    return frames, None


def _site(site: Site | str | Path) -> Site:
    return site if isinstance(site, Site) else load_site(site)


def _stream(site: Site, readings: Any, rate: float | None) -> tuple[Iterable[Readings], Clock]:
    import pandas as pd

    if isinstance(readings, str | PathLike):
        readings = read_recording(Path(readings), site=site, rate=rate)
    if isinstance(readings, Recording):
        return readings, readings.clock
    if isinstance(readings, np.ndarray):
        ids = [sensor.id for sensor in site.sensors if sensor.kind == "analog"]
        if readings.shape[1:] != (len(ids),) or not 0 < (rate or 0) < np.inf:
            raise InputError(f"an array needs rate=, and the shape (samples, {len(ids)}), not {readings.shape}")
        times = np.arange(len(readings)) / (rate or 1)
        readings = Readings({id: Signal(times, values) for id, values in zip(ids, readings.T, strict=True)})
    if isinstance(readings, Mapping | pd.DataFrame):
        table = pd.DataFrame(readings)
        table = table.assign(time=np.arange(len(table)) / rate) if rate else table
        return [table], clock_of(table)
    return [readings], Clock()

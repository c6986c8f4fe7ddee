"""Calibration: from walks with rough positions to a model, which is handed over only if it helps."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import shapely

from pirtrack.calibration.flux_fit import Stretch, fit_optics
from pirtrack.calibration.holdout import Trial
from pirtrack.calibration.rough_path import RoughPath
from pirtrack.calibration.wiring import check_wiring, clock_offset, expected_activity, heard_activity
from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile
from pirtrack.frames import Frame
from pirtrack.progress import Progress, unwatched
from pirtrack.readings import Readings
from pirtrack.signal.conditioning import Conditioner
from pirtrack.signal.resampling import STEP_S
from pirtrack.site import Site
from pirtrack.tracking.perception.calibrated import to_model_file
from pirtrack.tracking.perception.optics import BEAT_LAGS_S, Optics

if TYPE_CHECKING:
    from pirtrack.calibration.specialist import Pupil

SHORTEST_WALK_S = 120.0
LONGEST_WALK_S = 3600.0
HELD_OUT = 0.2
_SAME_CLOCK_S = 0.2
_CLEARLY = 0.95
"""A walk of two that is made from the calibrating walker suits the maps better than other people do."""
_MOST_MATCHED = 3
LEARNING_S = 150.0
_FITTING_S = 15.0  # about, for the progress bar
_FIRST_LESSON = 0.15
"""The share of the learning that comes before the trial, on maps that were fitted without the held-out part."""


class Calibration(NamedTuple):
    model: ModelFile | None
    """None where it was no better than no model."""
    error_before: float
    error_after: float
    """Mean distances from the rough positions, in metres, on the part of the walk that was held out."""
    clock_offsets: list[float]
    """For each walk, the seconds that were added to its positions' times."""
    findings: list[str]


class _RoomWalk(NamedTuple):
    offset: float
    stretch: Stretch


def calibrate(
    site: Site,
    walks: Sequence[tuple[Readings, Sequence[Frame]]],
    progress: Progress = unwatched,
    learning_s: float = LEARNING_S,
) -> Calibration:
    """Each walk is one person's. Every analog room in which they spent SHORTEST_WALK_S is calibrated.

    Each room's own network learns for `learning_s`. With 0 it gets none, and torch is not needed.
    """
    if not site.analog_rooms:
        raise InputError(f"site {site.name!r} has no analog sensors; on/off sensors need no calibration")
    offsets, by_room = [0.0] * len(walks), {}
    for room in site.analog_rooms:
        aligned = {n: walk for n, each in enumerate(walks) if (walk := _aligned(site, room, *each))}
        if STEP_S * sum(walk.stretch.usable.any(axis=1).sum() for walk in aligned.values()) >= SHORTEST_WALK_S:
            by_room[room] = list(aligned.values())
            for number, walk in aligned.items():
                offsets[number] = walk.offset
    if not by_room:
        raise InputError(
            f"no room has {SHORTEST_WALK_S:.0f} s of signals with exactly one person's positions; "
            "check that the recording and the positions are of the same walk, in metres"
        )
    kept, errors, findings = {}, [], list[str]()
    for (room, room_walks), told in zip(by_room.items(), _parts(progress, [1] * len(by_room)), strict=True):
        optics, before, after = _calibrate_room(site, room, room_walks, learning_s, findings, told)
        errors.append((before, after if optics or len(by_room) == 1 else before))
        if optics:
            kept[room] = optics
    before, after = np.mean(errors, axis=0).tolist()
    return Calibration(to_model_file(site, kept) if kept else None, before, after, offsets, findings)


def _parts(progress: Progress, sizes: Sequence[float]) -> list[Progress]:
    """A Progress for each of several jobs in a row."""

    def part(start: float, end: float) -> Progress:
        return lambda share: progress(start + share * (end - start))

    return [part(*span) for span in pairwise(np.cumsum([0, *sizes]) / sum(sizes))]


def _aligned(site: Site, room: str, readings: Readings, truth: Sequence[Frame]) -> _RoomWalk | None:
    """The room's conditioned signals, beside the path on the same clock."""
    sensors, rough = site.analog_rooms[room], RoughPath.in_room(site, room, truth)
    if rough is None or not any(sensor.id in readings.signals for sensor in sensors):
        return None
    if (length := max(readings.end - readings.start, rough.times[-1] - rough.times[0])) > LONGEST_WALK_S:
        raise InputError(f"a walk may last {LONGEST_WALK_S / 60:.0f} minutes, and this one lasts {length / 60:.0f}")
    blocks = list(
        Conditioner({sensor.id: sensor.full_scale for sensor in sensors}).update(readings.signals, readings.end)
    )
    if not blocks:
        return None
    ends = STEP_S * np.concatenate([block.first_step + 1 + np.arange(len(block.swings)) for block in blocks])
    swings, usable, levels = (np.concatenate(parts) for parts in list(zip(*blocks, strict=True))[1:])

    own_times = np.arange(rough.times[0], rough.times[-1], STEP_S)
    offset = ends[0] - STEP_S / 2 - own_times[0]
    offset += clock_offset(heard_activity(swings), expected_activity(sensors, *rough.at(own_times)))
    offset = float(offset) if abs(offset) > _SAME_CLOCK_S else 0.0
    path, known = rough.at((ends[:, None] - BEAT_LAGS_S).ravel() - offset)
    usable &= known.reshape(-1, 2).all(axis=1, keepdims=True)
    return _RoomWalk(offset, Stretch(swings, levels, usable, path))


def _calibrate_room(
    site: Site, room: str, walks: list[_RoomWalk], learning_s: float, findings: list[str], progress: Progress
) -> tuple[Optics | None, float, float]:
    sensors, bounds = site.analog_rooms[room], np.reshape(shapely.bounds(site.floor(room)), (2, 2))
    whole = Stretch(*map(np.concatenate, zip(*(walk.stretch for walk in walks), strict=True)))
    known = whole.usable.sum(axis=1) > 0
    for sensor, worked in zip(sensors, whole.usable.sum(axis=0) / known.sum(), strict=True):
        if worked < 0.5:
            raise InputError(f"sensor {sensor.id!r} worked for only {worked:.0%} of the walk; see `pirtrack inspect`")
    channels, found = check_wiring(sensors, bounds, heard_activity(whole.swings), whole.path[1::2], known)
    findings += found
    whole = Stretch(whole.swings[:, channels], whole.levels[:, channels], whole.usable[:, channels], whole.path)

    held_out = known & (known.cumsum() > (1 - HELD_OUT) * known.sum())
    rest = whole._replace(usable=whole.usable & ~held_out[:, None])
    pupil, first_s = _pupil(site, room) if learning_s else None, _FIRST_LESSON * learning_s

    def fit(walk: Stretch, seconds: float, fitting: Progress, learning: Progress) -> Optics:
        optics = fit_optics(sensors, bounds, walk, fitting)._replace(wiring=channels)
        path = walk.path[1::2][walk.usable.any(axis=1)]
        return optics._replace(specialist=pupil.learn(optics, path, seconds, learning)) if pupil else optics

    parts = _parts(progress, [_FITTING_S, first_s, _FITTING_S, learning_s - first_s])
    optics = fit(rest, first_s, *parts[:2])
    trial = Trial(site, room, whole, held_out, optics.rails, channels)
    before, after = trial.error(1, None), trial.error(1, optics)
    if not after < before:
        findings.append(f"room {room!r} is tracked no better with calibration than without, and is left as it was")
        return None, before, after
    # Matching two people needs sharper maps than matching one.
    matches_two = trial.error(2, optics._replace(most_matched=2)) < _CLEARLY * trial.error(2, optics)
    optics = fit(whole, learning_s - first_s, *parts[2:])
    if pupil and not trial.error(2, optics) < trial.error(2, None):
        findings.append(
            f"the network for room {room!r} has not learned enough to help, and is left out; give it longer"
        )
        return optics._replace(specialist=optics.specialist[:0]), before, after
    return optics._replace(most_matched=_MOST_MATCHED if matches_two else 1), before, after


def _pupil(site: Site, room: str) -> Pupil:
    from pirtrack.calibration.specialist import Pupil  # only now is torch needed

    return Pupil(site, room)

"""Calibration: from walks with rough positions to a model, which is handed over only if it helps."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely

from pirtrack.calibration.flux_fit import Stretch, fit_optics
from pirtrack.calibration.holdout import MOST_PEOPLE, Holdout
from pirtrack.calibration.model.calibrated import to_model_file
from pirtrack.calibration.model.optics import BEAT_LAGS_S, Optics
from pirtrack.calibration.rough_path import RoughPath
from pirtrack.calibration.wiring import check_wiring, clock_offset, expected_activity, measured_activity
from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile
from pirtrack.frames import Frame
from pirtrack.progress import Progress, unwatched
from pirtrack.readings import Readings
from pirtrack.signal.conditioning import Conditioner
from pirtrack.signal.resampling import STEP_S
from pirtrack.site import Site

SHORTEST_WALK_S = 120.0
LONGEST_WALK_S = 3600.0
HELD_OUT = 0.2
_SHORTEST_PART_S = 5.0
_SAME_CLOCK_S = 0.2
_CLEARLY = 0.98
"""A smaller gain may be luck: crowds that are made from the calibrating walker suit the maps better than others do."""
ROUNDS = 150
"""Of a room's own network. Each is a fixed number of training steps, about a second's work on a laptop."""
_FITTING_ROUNDS = 15  # the time of the maps' fit, and of the held-out test, for the progress bar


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
    training: Stretch
    held_out: Stretch

    @property
    def seconds(self) -> float:
        return STEP_S * sum(int(part.usable.any(axis=1).sum()) for part in (self.training, self.held_out))


def calibrate(
    site: Site,
    walks: Sequence[tuple[Readings, Sequence[Frame]]],
    progress: Progress = unwatched,
    rounds: int = ROUNDS,
) -> Calibration:
    """Each walk is one person's. Every analog room in which they spent SHORTEST_WALK_S is calibrated.

    Each room's own network is trained for `rounds`. With 0 it gets none, and torch is not needed.
    """
    if not site.analog_rooms:
        raise InputError(f"site {site.name!r} has no analog sensors; on/off sensors need no calibration")
    offsets, by_room = [0.0] * len(walks), {}
    for room in site.analog_rooms:
        aligned = {n: walk for n, each in enumerate(walks) if (walk := _aligned(site, room, *each))}
        if sum(walk.seconds for walk in aligned.values()) >= SHORTEST_WALK_S:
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
        optics, before, after = _calibrate_room(site, room, room_walks, rounds, findings, told)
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
    split = np.quantile(rough.times[rough.alone], 1 - HELD_OUT)
    early = RoughPath.in_room(site, room, [frame for frame in truth if frame.time < split])
    if not blocks or early is None:
        return None
    ends = STEP_S * np.concatenate([block.first_step + 1 + np.arange(len(block.swings)) for block in blocks])
    swings, usable, levels = (np.concatenate(parts) for parts in list(zip(*blocks, strict=True))[1:])

    own_times = np.arange(early.times[0], early.times[-1], STEP_S)
    offset = ends[0] - STEP_S / 2 - own_times[0]
    offset += clock_offset(measured_activity(swings), expected_activity(sensors, *early.at(own_times)))
    offset = float(offset) if abs(offset) > _SAME_CLOCK_S else 0.0

    def beside(positions: RoughPath) -> Stretch:
        path, known = positions.at((ends[:, None] - BEAT_LAGS_S).ravel() - offset)
        return Stretch(swings, levels, usable & known.reshape(-1, 2).all(axis=1, keepdims=True), path)

    first_held_out = int(ends.searchsorted(split + offset))
    parts = beside(early).cut(slice(first_held_out)), beside(rough).cut(slice(first_held_out, None))
    return (
        _RoomWalk(offset, *parts)
        if all(STEP_S * p.usable.any(axis=1).sum() > _SHORTEST_PART_S for p in parts)
        else None
    )


def _calibrate_room(
    site: Site, room: str, walks: list[_RoomWalk], rounds: int, findings: list[str], progress: Progress
) -> tuple[Optics | None, float, float]:
    """Nothing is fitted after the held-out test, so the model handed over is the very one that passed it."""
    sensors, bounds = site.analog_rooms[room], np.reshape(shapely.bounds(site.floor(room)), (2, 2))
    training = Stretch.joined(walk.training for walk in walks)
    known = training.usable.sum(axis=1) > 0
    for sensor, worked in zip(sensors, training.usable.sum(axis=0) / known.sum(), strict=True):
        if worked < 0.5:
            raise InputError(f"sensor {sensor.id!r} worked for only {worked:.0%} of the walk; see `pirtrack inspect`")
    channels, found = check_wiring(sensors, bounds, measured_activity(training.swings), training.path[1::2], known)
    findings += found

    fitting, learning, trying = _parts(progress, [_FITTING_ROUNDS, rounds, _FITTING_ROUNDS])
    maps = fit_optics(sensors, bounds, training.rewired(channels), fitting)._replace(wiring=channels)
    holdout = Holdout(site, room, Stretch.joined(walk.held_out for walk in walks), maps)
    uncalibrated, best, errors = holdout.errors(None), maps, holdout.errors(maps)
    if not improves(errors, uncalibrated, uncalibrated):
        findings.append(f"room {room!r} is tracked no better with calibration than without, and is left as it was")
        return None, uncalibrated[0], errors[0]

    additions: list[dict[str, Any]] = [{"most_matched": MOST_PEOPLE}]
    if rounds:
        from pirtrack.calibration.specialist import train_specialist  # only now is torch needed

        additions.insert(
            0, {"specialist": train_specialist(site, room, maps, training.path[1::2][known], rounds, learning)}
        )
    for done, addition in enumerate(additions, 1):
        candidate = best._replace(**addition)
        if improves(tried := holdout.errors(candidate), errors, uncalibrated):
            best, errors = candidate, tried
        trying(done / len(additions))
    if rounds and not best.specialist.size:
        findings.append(f"the network for room {room!r} does not help yet, and is left out; give it more rounds")
    return best, uncalibrated[0], errors[0]


def improves(errors: np.ndarray, so_far: np.ndarray, uncalibrated: np.ndarray) -> bool:
    """Clearly better on average, and for no number of people worse than with no model."""
    return bool((errors <= uncalibrated).all() and np.mean(errors / so_far) < _CLEARLY)

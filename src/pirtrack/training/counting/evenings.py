"""Simulated evenings in random rooms, as the slow stage is told of them by the shipped perception network."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Final, Literal, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from pirtrack.formats.atomic import replacing
from pirtrack.signal.loudness import LoudnessMeter
from pirtrack.signal.resampling import SAMPLES_PER_STEP
from pirtrack.simulation.habits import AWAY, settling, visiting, wandering
from pirtrack.simulation.world import World
from pirtrack.site import Door
from pirtrack.tracking.perception.evidence import Evidence, Summariser
from pirtrack.tracking.perception.layout import Layout, grid_shape, lay_out
from pirtrack.tracking.perception.network import RoomNetwork
from pirtrack.tracking.perception.shapes import LAG_STEPS, MOST_PEOPLE, WINDOW
from pirtrack.training.perception.random_sites import ROOM, random_size
from pirtrack.training.perception.scenes import LEAST_STANDING_SWAY_M, RATE, conditioned, valid_site

MOST_CELLS = 144
_SENSOR_ODDS = [0.07, 0.07, 0.12, 0.5, 0.12, 0.12]  # of one to six
_STRETCH_S = 120
Kind = Literal["evening", "empty", "desk"]
"""Anything; a few minutes of a cat, a fan or a curtain alone; someone at work before one noisy sensor."""
_NUISANCES: Final = ("cat", "fan", "cat", "fan", "curtain")


class Evening(NamedTuple):
    features: np.ndarray  # (summary, FEATURES)
    maps: np.ndarray  # (summary, 4, MOST_CELLS): as in Evidence, but by cell
    cells: np.ndarray  # (summary, MOST_PEOPLE): where each person is; -1 for one who is out


def cached_evening(folder: Path, seed: int, number: int, kind: Kind) -> Evening:
    """Making evenings takes longer than learning from them, so they are kept."""
    path = folder / f"{kind}-{seed}-{number}.safetensors"
    if not path.exists():
        with replacing(path) as draft:
            save_file(random_evening(seed, number, kind)._asdict(), draft)
    return Evening(**load_file(path))


def random_evening(seed: int, number: int, kind: Kind, longest_s: float = np.inf) -> Evening:
    rng = np.random.default_rng([seed, number, ("evening", "empty", "desk").index(kind)])
    size = next(size for size in iter(lambda: random_size(rng), None) if np.prod(grid_shape(*size)) <= MOST_CELLS)
    sensors = 1 if kind == "desk" else 1 + rng.choice(len(_SENSOR_ODDS), p=_SENSOR_ODDS)
    site = valid_site(rng, grid_shape(*size), sensors)
    world = World(site, int(rng.integers(2**62)), rate=RATE, variety=0.75 if rng.random() < 0.8 else 1.0)
    if kind == "empty":
        world.add_nuisance(_NUISANCES[number % len(_NUISANCES)])
        seconds = 2.0 * _STRETCH_S
    else:
        seconds = _work(world, rng) if kind == "desk" else _cast(world, rng)
    _disturb(world, rng)
    shares, places = zip(*_lived(world, min(seconds, longest_s)), strict=True)
    if rng.random() < 0.06:
        site = site.model_copy(update={"doors": (Door(joins=(ROOM, "outside")),)})
    layout = lay_out(site, ROOM)
    samples, usable = conditioned(np.hstack(shares), rng)
    swings = samples[:, WINDOW - SAMPLES_PER_STEP :].reshape(len(samples), -1, SAMPLES_PER_STEP).transpose(1, 0, 2)
    steps, evidence = zip(*summarised(layout, swings, usable), strict=True)
    xy = np.vstack(places)[np.maximum((np.array(steps) + 1 - LAG_STEPS) * SAMPLES_PER_STEP + 1, 0)]
    return as_evening(layout, evidence, xy)


def summarised(layout: Layout, swings: np.ndarray, usable: np.ndarray) -> Iterator[tuple[int, Evidence]]:
    network, summariser = RoomNetwork(layout, None), Summariser(layout)
    for step, loudness in enumerate(LoudnessMeter(swings.shape[1]).follow(swings)):
        network.hear(swings[step])
        if evidence := summariser.add(loudness, network.step(usable[step]) if summariser.listens(loudness) else None):
            yield step, evidence


def as_evening(layout: Layout, evidence: tuple[Evidence, ...], xy: np.ndarray) -> Evening:
    """`xy` is (summary, person, xy), and NaN for one who is out."""
    maps = np.array([each.maps for each in evidence]).reshape(len(evidence), 4, -1, 4) @ np.ones(4, np.float32)
    maps[:, 3] /= 4
    points, shares = layout.spread_over_points(np.nan_to_num(xy))
    cells = np.take_along_axis(points, shares.argmax(axis=-1, keepdims=True), -1)[..., 0] // 4
    return Evening(
        np.array([each.features for each in evidence], np.float16),
        np.pad(maps.astype(np.float16), ((0, 0), (0, 0), (0, MOST_CELLS - maps.shape[2]))),
        np.where(np.isnan(xy[..., 0]), -1, cells).astype(np.int16),
    )


def _lived(world: World, seconds: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Stretches of (sensor, sample) signal, and of (sample, person, xy)."""
    while world.elapsed < seconds:
        sensed = world.sense(_STRETCH_S)
        xy = np.full((len(sensed.times), MOST_PEOPLE, 2), np.nan, np.float32)
        for person, motion in enumerate(sensed.motions):
            if ROOM in motion.rooms:
                xy[motion.rooms[ROOM], person] = motion.poses.xy[motion.rooms[ROOM]]
        yield np.array(list(sensed.shares.values())), xy


def _scale(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _cast(world: World, rng: np.random.Generator) -> float:
    """Add the people, and say for how many seconds they are worth watching."""
    kind = rng.choice(["sitting", "visiting", "both", "walking", "nobody"], p=[0.55, 0.22, 0.08, 0.05, 0.1])
    sit_s = _scale(rng, 100, 600)
    fidget_s = _scale(rng, 30, 170) if rng.random() < 0.85 else _scale(rng, 6, 900)
    sitter = settling(sit_s, sit_s * _scale(rng, 0.6, 2.5), fidget_s, rng.uniform(0.1, 0.6), rng.uniform(0.3, 2.2))
    visitor = visiting(rng.uniform(40, 140), rng.uniform(25, 90), rng.uniform(0.15, 0.6), rng.uniform(10, 35))
    inside_at_first = 1 if kind == "walking" else rng.choice([0, 0.6], p=[0.75, 0.25])
    pace, area = rng.uniform(0.8, 1.1), world.floor.shapes[ROOM].area
    for _ in range(0 if kind == "nobody" else 1 + rng.choice(7, p=[0.13, 0.22, 0.47, 0.11, 0.04, 0.02, 0.01])):
        sits = kind == "sitting" or (kind == "both" and rng.random() < 0.6)
        habit = sitter if sits else wandering(max(rng.uniform(-0.3, 0.5), 0), 10) if kind == "walking" else visitor
        walker = world.add_person(habit, None if rng.random() < inside_at_first else AWAY)
        walker.speed *= pace * np.interp(area, [10, 40], [0.8, 1.05])
        walker.shortest_leg = 0.35 * area**0.5
        if rng.random() < 0.75:
            waves = walker.body.sway[:, 0]
            waves *= max(1.7, LEAST_STANDING_SWAY_M / (np.linalg.norm(waves) / 2))
    if rng.random() < (0.6 if kind == "nobody" else 0.04):
        world.add_nuisance("cat")
    return {"sitting": 600 + 4 * sit_s, "walking": 120}.get(kind, 600)


def _work(world: World, rng: np.random.Generator) -> float:
    habit = settling(400, 250, _scale(rng, 8, 60), passing=0.1, legs=0.3)
    world.add_person(habit, None if rng.random() < 0.7 else AWAY)
    for device in world.devices.values():
        device.amplifier.pops = _scale(rng, 0.004, 0.025)
    return 720


def _disturb(world: World, rng: np.random.Generator) -> None:
    for kind in ("fan", "curtain", "sunlight"):
        if rng.random() < (0.015 if world.people else 0.12):
            world.add_nuisance(kind)
    if rng.random() < (0.35 if len(world.devices) == 1 else 0.04):
        height = _scale(rng, 0.003, 0.02)
        for device in world.devices.values():
            device.amplifier.pops = height * rng.lognormal(0, 0.3)

"""Simulated minutes in random rooms, with the answers, as the network is trained on them."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from pirtrack.signal.resampling import SAMPLES_PER_STEP, STEP_S
from pirtrack.signal.resting_level import RestingLevel
from pirtrack.simulation.habits import AWAY, visiting, wandering
from pirtrack.simulation.world import World
from pirtrack.site import Door, Site
from pirtrack.tracking.perception.layout import lay_out
from pirtrack.tracking.perception.shapes import LAG_STEPS, MOST_PEOPLE, TOLD_STEPS, WINDOW
from pirtrack.training.perception.random_sites import ROOM, random_site, random_size

MOVING_M_PER_S = 0.15
LEAST_STANDING_SWAY_M = 0.008  # root mean square, on each axis
_TOLD_SHARE = 0.75  # of the steady scenes
RATE = SAMPLES_PER_STEP / STEP_S


class Scene(NamedTuple):
    cells: np.ndarray
    pairs: np.ndarray
    walkable: np.ndarray
    samples: np.ndarray  # (sensor, sample), with the silence before the first window in front
    usable: np.ndarray  # (step, sensor)
    told: np.ndarray  # (step, count): one-hot while the count is given
    present: np.ndarray  # (step, person)
    places: np.ndarray  # (step, person, xy), in cells from the grid's corner
    velocities: np.ndarray  # (step, person, xy)
    crossings: np.ndarray  # (step, person, 2): whether they came in, and went out, in the last second


class Style(NamedTuple):
    steady: bool
    """Nobody comes or goes."""
    ordinary: bool
    """Most scenes avoid the extremes of hardware, and people cross the room at a speed that suits its size."""


def random_scene(rng: np.random.Generator, shape: tuple[int, int], sensors: int, steps: int, style: Style) -> Scene:
    site, ordinary = valid_site(rng, shape, sensors), style.ordinary and rng.random() < 0.7
    world = World(site, int(rng.integers(2**62)), rate=RATE, variety=0.75 if ordinary else 1.0)
    _cast(world, rng, style.steady)
    for walker in world.people if ordinary else ():
        walker.speed *= np.interp(world.floor.shapes[ROOM].area, [10, 40], [0.8, 1.05])
        walker.shortest_leg = 0.35 * world.floor.shapes[ROOM].area ** 0.5
    if rng.random() < 0.5:  # the amplifiers have often been running for a while
        world.sense(3)
    sensed = world.sense(steps * STEP_S)
    samples, usable = conditioned(np.array(list(sensed.shares.values())), rng)

    ticks = np.maximum((np.arange(steps) + 1 - LAG_STEPS) * SAMPLES_PER_STEP + 1, 0)
    present, xy = np.zeros((steps, MOST_PEOPLE), bool), np.zeros((steps, MOST_PEOPLE, 2))
    velocities = xy.copy()
    for person, motion in enumerate(sensed.motions):
        present[:, person] = motion.rooms[ROOM][ticks] if ROOM in motion.rooms else False
        xy[:, person], velocities[:, person] = (
            motion.poses.xy[ticks],
            np.gradient(motion.poses.xy, axis=0)[ticks] * RATE,
        )
    before = present[np.maximum(np.arange(steps) - round(1 / STEP_S), 0)]
    crossings = np.stack([present & ~before, before & ~present], axis=-1)

    if rng.random() < 0.1:
        site = site.model_copy(update={"doors": (Door(joins=(ROOM, "outside")),)})
    layout = lay_out(site, ROOM)
    is_told = np.full(steps, style.steady and rng.random() < _TOLD_SHARE)
    for start in rng.choice([0, *rng.integers(steps, size=3)], rng.poisson(0.25)):  # a restart, or a user's correction
        is_told[start : start + TOLD_STEPS] = True
    told = np.eye(MOST_PEOPLE + 1)[present.sum(axis=1)] * is_told[:, None]
    places = (xy - layout.corner) / layout.cell_size
    arrays = layout.cells, layout.pairs, layout.walkable, samples, usable, told, present, places, velocities, crossings
    return Scene(*(array.astype(np.float32) for array in arrays))


def valid_site(rng: np.random.Generator, shape: tuple[int, int], sensors: int) -> Site:
    while True:
        with suppress(ValidationError):  # such as a view that falls in the corner that an L-shaped room lacks
            return random_site(rng, random_size(rng, shape), sensors)


def _cast(world: World, rng: np.random.Generator, steady: bool) -> None:
    if steady:
        pauses = (rng.uniform(0.05, 0.5), rng.uniform(2, 25)) if rng.random() < 0.25 else (0.0, 0.0)
        for _ in range(1 + rng.choice(7, p=[0.26, 0.38, 0.25, 0.06, 0.025, 0.02, 0.005])):
            world.add_person(wandering(*pauses))
    else:
        standing = rng.random() < 0.85
        longest_pause = rng.uniform(8, 35) if standing else rng.uniform(35, 200)
        habit = visiting(rng.uniform(30, 140), rng.uniform(15, 70), rng.uniform(0.15, 0.6), longest_pause)
        inside_at_first = rng.choice([0, 0.6], p=[0.7, 0.3])
        for _ in range(rng.choice(8, p=[0.02, 0.12, 0.25, 0.47, 0.08, 0.035, 0.02, 0.005])):
            visitor = world.add_person(habit, None if rng.random() < inside_at_first else AWAY)
            if standing:  # whoever pauses for long sits, and sways less
                waves = visitor.body.sway[:, 0]
                waves *= max(1.7, LEAST_STANDING_SWAY_M / (np.linalg.norm(waves) / 2))
    pace = rng.uniform(0.8, 1.1)
    for walker in world.people:
        walker.speed *= pace * (rng.uniform(0.4, 1.3) if rng.random() < 0.1 else 1)
    for kind in ("fan", "curtain", "sunlight", "cat"):
        if rng.random() < (0.02 if steady else 0.045):
            world.add_nuisance(kind)


def conditioned(shares: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Signals as the tracker would hand them over from a slow, lossy or broken installation."""
    sensors, length = shares.shape
    arrived = np.ones(length, bool)
    if rng.random() < 0.15:
        arrived &= np.resize(np.repeat(rng.random(length) > rng.uniform(0, 0.15), rng.integers(2, 6)), length)
    if rng.random() < 0.08:
        arrived &= np.arange(length) % rng.integers(2, 6) == 0
    shares = np.array([np.interp(np.arange(length), np.flatnonzero(arrived), row[arrived]) for row in shares])
    by_step = shares.reshape(sensors, -1, SAMPLES_PER_STEP).transpose(1, 0, 2)
    usable = np.ones(by_step.shape[:2], bool)
    if sensors > 2 and rng.random() < 0.09:
        broken, (first, last) = rng.integers(sensors), np.sort(rng.integers(-len(usable), 2 * len(usable), 2).clip(0))
        if rng.random() < 0.85:
            usable[first:last, broken] = False
        else:  # blind, and not yet found out
            by_step[first:last, broken] = by_step[:, broken].mean() + rng.normal(0, 0.002, by_step[first:last, 0].shape)
    level = RestingLevel(sensors).follow(by_step.mean(axis=2), usable)
    swing = (2 * (by_step - level[..., None]) * usable[..., None]).transpose(1, 0, 2).reshape(sensors, -1)
    return np.pad(swing, ((0, 0), (WINDOW - SAMPLES_PER_STEP, 0))), usable

"""What is nobody in the room, and still changes what a sensor sees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pirtrack.simulation.body import Body, Glow, Poses, random_body
from pirtrack.simulation.dice import Dice
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.sight import Doorway

FixtureKind = Literal["fan", "curtain", "sunlight"]
_CORRIDOR_M = 3.0  # how far to each side of a door a passer-by can be seen


@dataclass(frozen=True)
class Fixture:
    spot: Spot
    height: float
    half_sizes: np.ndarray
    warmth: float
    swing: np.ndarray  # (wave, xy) in metres
    rates: np.ndarray  # (wave,) in radians a second
    phases: np.ndarray
    cloud_edge: float = 0.0
    """How abruptly the waves switch its warmth on and off; 0 for steady warmth."""

    def glow(self, times: np.ndarray) -> Glow:
        waves = np.sin(times[:, None] * self.rates + self.phases)
        centres = np.c_[self.spot[1:] + waves @ self.swing, np.full(len(times), self.height)]
        warmth = self.warmth * (1 + np.tanh(self.cloud_edge * waves.sum(axis=1, keepdims=True)))
        return Glow(centres[:, None], self.half_sizes, warmth)


def random_fixture(kind: FixtureKind, spot: Spot, dice: Dice) -> Fixture:
    """A fan's warm motor that turns to and fro, a curtain over a radiator, or a patch of sun under passing clouds."""
    rng = dice.rng
    direction, phases = rng.normal(size=(1, 2)), rng.uniform(0, 7, 5)
    direction /= np.linalg.norm(direction)
    if kind == "fan":
        rate = np.array([2 * np.pi * dice.scale(0.08, 0.8)])
        return Fixture(spot, 1.0, np.array([[0.08, 0.08]]), dice.scale(0.5, 2), 0.1 * direction, rate, phases[:1])
    if kind == "curtain":
        swing, rates = dice.scale(0.01, 0.05) * direction.repeat(5, axis=0), rng.uniform(0.5, 4, 5)
        return Fixture(spot, 1.2, np.array([[0.25, 0.6]]), dice.scale(0.08, 0.35), swing, rates, phases)
    rates, sharpness = rng.uniform(0.02, 0.2, 5), dice.scale(1, 8)
    return Fixture(
        spot, 0.05, np.array([[0.4, 0.4]]), dice.scale(0.15, 0.7), np.zeros((5, 2)), rates, phases, sharpness
    )


@dataclass(frozen=True)
class PasserBy:
    """Walks past an open door, outside the room, one way and then the other."""

    spot: Spot
    doorway: Doorway
    body: Body
    distance: float
    speed: float
    every_s: float

    def glow(self, times: np.ndarray) -> Glow:
        number, since = np.divmod(times, self.every_s)
        walked = self.speed * (since - self.every_s * (0.5 + 0.3 * np.sin(number**2)))  # at uneven times
        way = (1 - 2 * (number % 2))[:, None] * self.doorway.sideways
        xy = self.doorway.middle + self.distance * self.doorway.outward + walked[:, None] * way
        poses = Poses(times, xy, np.arctan2(way[:, 1], way[:, 0]), walked, np.full(len(times), self.speed))
        glow, near = self.body.glow(poses), (_CORRIDOR_M - np.abs(walked)).clip(0, 1)
        return glow._replace(warmth=glow.warmth * near[:, None], beyond=self.doorway)


def random_passer_by(room: str, doorway: Doorway, dice: Dice) -> PasserBy:
    distance, speed, every_s = dice.between(0.4, 1.6), dice.between(0.7, 1.4), dice.scale(25, 240)
    return PasserBy(Spot(room, *doorway.middle), doorway, random_body(dice), distance, speed, every_s)

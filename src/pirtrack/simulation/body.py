"""Warm bodies: a few ellipsoids that swing with the gait."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pirtrack.simulation.dice import Dice
from pirtrack.simulation.sight import Doorway

# For someone 1.72 m tall. Offsets and half-sizes are in metres; swing is how far a part moves ahead in a stride.
# fmt: off
_HUMAN = np.array([
    # left     up  half-width  half-height  swing  warmth
    [ 0.00,  1.60,  0.08,  0.11,  0.00,  1.7],  # head
    [ 0.00,  1.30,  0.15,  0.17,  0.00,  0.9],  # chest
    [ 0.00,  0.98,  0.11,  0.16,  0.00,  1.0],  # belly
    [ 0.21,  1.08,  0.04,  0.28, -0.12,  1.0],  # arms
    [-0.21,  1.08,  0.04,  0.28,  0.12,  1.0],
    [ 0.08,  0.65,  0.07,  0.19,  0.11,  0.8],  # thighs
    [-0.08,  0.65,  0.07,  0.19, -0.11,  0.8],
    [ 0.08,  0.25,  0.05,  0.22,  0.26,  0.6],  # shins
    [-0.08,  0.25,  0.05,  0.22, -0.26,  0.6],
])
# fmt: on


class Glow(NamedTuple):
    """What a warm thing shows a sensor."""

    centres: np.ndarray  # (time, part, xyz)
    half_sizes: np.ndarray  # (part, width and height)
    warmth: np.ndarray  # (time, part): contrast with the background, 1 for a clothed body in a room at 21 C
    beyond: Doorway | None = None  # if it is outside the room, and seen only through this


class Poses(NamedTuple):
    times: np.ndarray
    xy: np.ndarray  # (time, xy)
    heading: np.ndarray  # radians
    walked: np.ndarray  # metres so far
    speed: np.ndarray


@dataclass(frozen=True)
class Body:
    left: np.ndarray  # each of these five has a row for each part
    up: np.ndarray
    half_sizes: np.ndarray
    swing: np.ndarray
    warmth: np.ndarray
    stride: float
    """Metres for two steps."""
    sway: np.ndarray
    """(wave, [metres, radians a second, phase]): four waves in x, four in y. Nobody stands quite still."""

    def glow(self, poses: Poses, swaying: np.ndarray | float = 1.0) -> Glow:
        """`swaying` scales the sway, at each time."""
        stride_phase = 2 * np.pi * poses.walked / self.stride
        vigour = np.minimum(poses.speed, 1.2)
        swinging = (vigour * np.sin(stride_phase))[:, None]
        ahead, left = swinging * self.swing, self.left + 0.02 * swinging
        cos, sin = np.cos(poses.heading)[:, None], np.sin(poses.heading)[:, None]
        waves = self.sway[:, 0] * np.sin(poses.times[:, None] * self.sway[:, 1] + self.sway[:, 2])
        fidget = np.sin(poses.times[:, None] * [0.37, 0.61] + self.sway[:2, 2]).prod(axis=1, keepdims=True) ** 8
        xy = poses.xy + waves.reshape(-1, 2, 4).sum(axis=2) * (1 + 3 * fidget) * np.reshape(swaying, (-1, 1))
        centres = np.empty((len(xy), len(self.up), 3))
        centres[..., 0] = xy[:, :1] + ahead * cos - left * sin
        centres[..., 1] = xy[:, 1:] + ahead * sin + left * cos
        centres[..., 2] = self.up + (0.02 * vigour * np.cos(2 * stride_phase))[:, None]
        return Glow(centres, self.half_sizes, np.broadcast_to(self.warmth, centres.shape[:2]))


def _sway(dice: Dice) -> np.ndarray:
    rates = 2 * np.pi * np.exp(dice.rng.uniform(np.log(0.05), np.log(0.9), 8))
    return np.c_[dice.scale(0.0015, 0.018) / np.maximum(rates, 1), rates, dice.rng.uniform(0, 7, 8)]


def random_body(dice: Dice, build: float = 1.0, stature: float = 1.0) -> Body:
    """An adult. `build` scales the width, and `stature` the height."""
    left, up, half_width, half_height, swing, warmth = _HUMAN.T
    tall, wide = stature * dice.rng.normal(1, 0.05), build * dice.rng.normal(1, 0.08)
    clothing = dice.scale(0.7, 1.4) * dice.rng.lognormal(0, 0.25, len(up))
    half_sizes = np.c_[half_width * wide, half_height * tall]
    stride = tall * dice.rng.uniform(1.0, 1.45)
    return Body(
        left * wide, up * tall, half_sizes, swing * dice.between(0.1, 1.4), warmth * clothing, stride, _sway(dice)
    )


def random_child(dice: Dice, build: float = 1.0) -> Body:
    """Of about three to twelve years."""
    stature = dice.between(0.55, 0.87)
    return random_body(dice, build * stature**0.75, stature)


def random_cat(dice: Dice) -> Body:
    """A trunk under insulating fur, and a warmer head."""
    half_sizes = np.array([[0.13, 0.08], [0.045, 0.045]]) * dice.scale(0.8, 1.25)
    return Body(np.zeros(2), np.array([0.2, 0.3]), half_sizes, np.zeros(2), np.array([0.7, 1.3]), 0.5, _sway(dice))

"""What the slow stage is told: a summary of every few steps while anything stirs, and of every few seconds of quiet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pirtrack.signal.loudness import Loudness
from pirtrack.tracking.perception.layout import Layout
from pirtrack.tracking.perception.network import Belief

STIRRING_STEPS, QUIET_STEPS = 4, 40
"""The lengths of a summary."""
FEATURES = 92
_LINGERING_STEPS = 16
"""The network runs on for this long after a stir. Then it is paused: in a long quiet it takes draughts for people."""
_NEAR_M = 0.6


class Evidence(NamedTuple):
    features: np.ndarray  # (FEATURES,): loudness, and then what the network says, which is all zero in a quiet
    maps: np.ndarray  # (4, point): the densities of everyone, of movers and of the last motion; nearness to that motion


class Summariser:
    def __init__(self, layout: Layout) -> None:
        cells, centres = layout.cells.reshape(len(layout.points), -1), layout.points.mean(axis=1)
        self._nearness = np.exp(-0.5 * np.square((centres - centres[:, None]) / _NEAR_M).sum(axis=2), dtype=np.float32)
        self._places, self._doorward = cells[:, [1, 4, 5]], cells[:, 6:8]  # depth in the room; nearness to a door
        self._room = [*cells[0, 8:], layout.pairs[:, 0, 12].mean(), np.log(len(layout.pairs) / 4)]
        self._maps = np.tile(layout.walkable.ravel() / layout.walkable.sum(), (4, 1)).astype(np.float32)
        self._stirring: list[tuple[Loudness, Belief]] = []
        self._quiet: list[Loudness] = []
        self._listening_for, self._loudest = _LINGERING_STEPS, 0.0

    def listens(self, loudness: Loudness) -> bool:
        """Whether the network is to run at this step."""
        self._listening_for = _LINGERING_STEPS if loudness.stirs else self._listening_for - 1
        return self._listening_for > 0 or bool(self._stirring)

    def add(self, loudness: Loudness, belief: Belief | None) -> Evidence | None:
        if belief:
            self._stirring.append((loudness, belief))
            if len(self._stirring) < STIRRING_STEPS:
                return None
            (steps, beliefs), self._stirring = zip(*self._stirring, strict=True), []
            return Evidence(np.concatenate([self._heard(steps), *self._believed(beliefs)], dtype="f4"), self._maps)
        self._quiet.append(loudness)
        if len(self._quiet) < QUIET_STEPS:
            return None
        heard, self._quiet = self._heard(tuple(self._quiet)), []
        return Evidence(np.pad(heard, (0, FEATURES - len(heard))).astype(np.float32), self._maps)

    def _heard(self, steps: tuple[Loudness, ...]) -> np.ndarray:
        peaks = np.log(np.reshape([step.peaks for step in steps], (STIRRING_STEPS, -1, len(steps[0].peaks))) + 1e-3)
        noises, highest = np.log(np.add(steps[-1].noises, 1e-3)), peaks.max(axis=1)  # (quarter, sensor)
        by_quarter = [highest.max(axis=1) + 3, highest.mean(axis=1) + 3, (highest - noises).max(axis=1) - 1]
        self._loudest = max(self._loudest - 1e-3, by_quarter[0].max())
        overall = [(peaks.mean(axis=(0, 1)) - noises).max(), noises.max() + 5, self._loudest - 2]
        return np.concatenate([*by_quarter, overall, self._room, [len(steps) == QUIET_STEPS]]) / 2

    def _believed(self, beliefs: tuple[Belief, ...]) -> list[np.ndarray]:
        movers, motions = np.array([b.movers for b in beliefs]), np.array([b.motion[:, :2] for b in beliefs])
        odds, last = np.array([[b.came, b.went, *b.moving[:3]] for b in beliefs]), beliefs[-1]
        trail = self._maps[2]
        for density, still in zip(movers, odds[:, 2].tolist(), strict=True):
            trail = trail + 0.4 * (1 - still) * (density - trail)
        near = self._nearness @ trail.reshape(-1, 4).sum(axis=1)
        self._maps = np.array([last.density, last.movers, trail, (near / near.max()).repeat(4)])
        by_cell = movers.reshape(len(movers), -1, 4).sum(axis=2)  # (step, cell)
        velocities = by_cell[..., None] * motions
        doorward, speed = 3 * (velocities * self._doorward).sum(axis=(1, 2)), np.hypot(*velocities.sum(axis=1).T)
        ends = np.array([near / near.sum(), last.density.reshape(-1, 4).sum(axis=1)]) @ self._places
        by_step = [odds, np.log(odds[:, :3] + 1e-4) / 4 + 1, by_cell @ self._places, doorward, speed]
        return [*map(np.ravel, by_step), ends.ravel(), near.max(keepdims=True), last.moving[3:7], last.people]

"""Sharpening the network's belief by comparing the waveforms that particles predict with those that were measured."""

from __future__ import annotations

import numpy as np

from pirtrack.calibration.model.optics import Optics, unclip
from pirtrack.calibration.model.particles import PLACE, STILL, STRAIGHT, TURNING, VELOCITY, WARMTH, Particles
from pirtrack.signal.resampling import STEP_S
from pirtrack.tracking.perception.layout import Layout
from pirtrack.tracking.perception.network import Belief
from pirtrack.tracking.perception.shapes import WINDOW

PARTICLES = 800
"""For each person."""
FRESH = PARTICLES // 5
SPARING = 0.4
"""Particles are resampled by this power of their weight, so that runners-up get the time to prove themselves."""
LOST = (0.02, 0.08)
"""The chance in a step that all particles lose their person: alone, and in company."""
GUIDANCE = 0.35
"""The power to which the network's density weighs on the particles at each step."""
PROVING_S = 4.0
"""For each other person: a young particle may fit by chance, so the network's density stands in until it has lasted."""
CLAIM_CELLS = 2.0
"""How far round their particles a person accounts for the network's density."""


def _normalised(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class Matcher:
    """The network says roughly where people are, and proposes particles. The waveforms say which of them are right.

    Signals add. So each person has their own particles, which are compared with what is left of the signals when the
    others' expected share is taken out. Someone who is not yet found counts as noise, and someone who is cancels.
    """

    def __init__(self, layout: Layout, optics: Optics) -> None:
        self._layout, self._optics = layout, optics
        self._points = layout.points.reshape(-1, 2)
        self._rng = np.random.default_rng(0)
        self._signal, self._doubt = np.zeros((2, len(optics.taps), WINDOW))
        self._scores = np.zeros((0, PARTICLES))  # (person, particle): log weights
        self._densities: np.ndarray = np.zeros((0, len(self._points)))  # (person, point): of the proven particles
        self._blurs = [
            np.exp(-0.5 * ((np.arange(size) - np.arange(size)[:, None]) / CLAIM_CELLS) ** 2)
            for size in layout.cells.shape[:2]
        ]

    def sharpen(
        self, belief: Belief, people: int, swings: np.ndarray, levels: np.ndarray, usable: np.ndarray
    ) -> Belief:
        optics = self._optics
        signal, doubt = unclip(swings, levels, optics.rails)
        self._signal = np.hstack([self._signal[:, signal.shape[1] :], signal])
        self._doubt = np.hstack([self._doubt[:, doubt.shape[1] :], doubt])
        people = people if people <= optics.most_matched else 0
        if people != len(self._scores):
            self._start(belief, people)
        if not people:
            return belief
        unclaimed = self._unclaimed(belief.density)
        self._renew(belief, unclaimed)
        changes = np.einsum("sbw,sw->bs", optics.taps, self._signal)
        noises = optics.hiss + np.einsum("sbw,sw->bs", optics.taps**2, self._doubt)
        for change, noise in zip(changes, noises, strict=True):
            self._beat(change, noise, usable)

        # The particles are now a step ahead of the belief: look back from there.
        means = self._particles.means
        points, shares = self._layout.spread_over_points((means[PLACE] - STEP_S * means[VELOCITY]).T)
        points += len(self._points) * np.arange(people).repeat(PARTICLES)[:, None]
        self._scores += GUIDANCE * np.log((unclaimed.ravel()[points] * shares).sum(axis=1) + 1e-7).reshape(people, -1)
        shares *= _normalised(self._scores).reshape(-1, 1)
        self._ages += STEP_S
        shares *= (1 - np.exp(-self._ages / (PROVING_S * (people - 0.8))))[:, None]
        self._densities = np.bincount(points.ravel(), shares.ravel(), unclaimed.size).reshape(people, -1)
        unproven = (1 - self._densities.sum(axis=1, keepdims=True)) / unclaimed.sum(axis=1, keepdims=True)
        density = (self._densities + unproven * unclaimed).mean(axis=0)
        return belief._replace(density=density.astype(np.float32))

    def _beat(self, changes: np.ndarray, noises: np.ndarray, usable: np.ndarray) -> None:
        optics, particles, count, scores = self._optics, self._particles, self._scores.size, self._scores.reshape(-1)
        dice = self._rng.random(count, np.float32), self._rng.standard_normal((2, count), np.float32)
        scores += particles.move(optics.grain, optics.pace, *dice)
        predicted = particles.predict(optics.table, optics.grid)
        weights = _normalised(self._scores).astype(np.float32)
        mean, square = (
            np.einsum("kp,skp->sk", weights, each.reshape(-1, *weights.shape))  # (sensor, person)
            for each in (predicted.change, predicted.change**2 + predicted.misfit + predicted.doubt)
        )
        left, noise = (
            (measured[:, None] + own.sum(axis=1, keepdims=True) - own).astype(np.float32).repeat(PARTICLES, axis=1)
            for measured, own in ((changes, -mean), (noises, np.maximum(square - mean**2, 0)))
        )
        scores += particles.correct(predicted, left, noise, usable)

    def _unclaimed(self, density: np.ndarray) -> np.ndarray:
        """(person, point): the network's density, less what the others' particles account for."""
        by_cell = self._densities.reshape(len(self._densities), *self._layout.cells.shape[:2], -1).sum(axis=-1)
        claimed = self._blurs[0] @ (by_cell.sum(axis=0) - by_cell) @ self._blurs[1]
        return density * (1 - 0.9 * np.minimum(claimed, 1)).reshape(len(claimed), -1).repeat(4, axis=1)

    def _start(self, belief: Belief, people: int) -> None:
        count = people * PARTICLES
        self._particles = Particles(count)
        self._scores = np.zeros((people, PARTICLES))
        self._ages, self._densities = np.zeros(count), np.zeros((people, len(self._points)))
        self._spawn(slice(0, count), belief, belief.density)

    def _draw(self, weights: np.ndarray, count: int) -> np.ndarray:
        """Systematic resampling."""
        totals = weights.cumsum(dtype=float)
        return totals.searchsorted((np.arange(count) + self._rng.random()) * (totals[-1] / max(count, 1)))

    def _renew(self, belief: Belief, unclaimed: np.ndarray) -> None:
        """Resample, and put new particles in place of some."""
        self._scores -= self._scores.max(axis=1, keepdims=True)
        for person, scores in enumerate(self._scores):
            kept, first = self._draw(np.exp(SPARING * scores), PARTICLES - FRESH), person * PARTICLES
            for array in (self._particles.means, self._particles.covariances, self._particles.gaits, self._ages):
                array[..., first : first + len(kept)] = array.take(first + kept, axis=-1)
            scores[:-FRESH] = (1 - SPARING) * scores[kept]
            scores[-FRESH:] = np.log(LOST[len(self._scores) > 1] * np.exp(scores[:-FRESH]).sum() / FRESH)
            self._spawn(slice(first + len(kept), first + PARTICLES), belief, unclaimed[person])

    def _spawn(self, which: slice, belief: Belief, density: np.ndarray) -> None:
        rng, count = self._rng, which.stop - which.start
        points = rng.permutation(self._draw(density, count))
        motion = belief.motion[points // 4]
        moving = rng.logistic(size=count) < motion[:, 2]
        particles, grain = self._particles, self._optics.grain
        particles.means[PLACE, which] = self._points[points].T + self._layout.cell_size / 2 * (
            rng.random((2, count)) - 0.5
        )
        particles.means[VELOCITY, which] = (motion[:, :2].T + rng.normal(0, 0.35, (2, count))) * moving
        particles.means[WARMTH, which], self._ages[which] = 1, 0
        particles.covariances[..., which] = np.diag(np.square([0.9 * grain, 0.9 * grain, 0.2, 0.2, 0.3]))[..., None]
        particles.gaits[which] = np.where(moving, np.where(rng.random(count) < 0.3, TURNING, STRAIGHT), STILL)

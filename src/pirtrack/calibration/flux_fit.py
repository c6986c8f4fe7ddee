"""Learning a room's Optics from one walk whose path is only roughly known.

Expectation-maximisation: the path's errors, each sensor's map of flux and each sensor's inverse filter are improved in
turn. Each stretch of the path is judged by maps that were fitted without it; otherwise the maps would learn the path's
errors and then confirm them.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.sparse.linalg import splu

from pirtrack.calibration.model.optics import BEAT_LAGS_S, BEAT_S, CARRIED, Optics, unclip
from pirtrack.calibration.path_errors import draw_errors, error_odds, unbiased
from pirtrack.calibration.spline_basis import SplineBasis
from pirtrack.progress import Progress
from pirtrack.signal.resampling import GRID_HZ, SAMPLES_PER_STEP
from pirtrack.site import Sensor
from pirtrack.tracking.perception.shapes import WINDOW

ROUNDS = 20
_FOLDS, _FOLD_BEATS = 5, 50
_DRAWS = 2
_KNEES = (0.3, 0.8, 0.95, 0.985, 0.995)
_MOST_TABLE_CELLS = 160_000


class Stretch(NamedTuple):
    """Conditioned signals beside the rough path. There are two beats to a step."""

    swings: np.ndarray  # (step, sensor, sample)
    levels: np.ndarray  # (step, sensor)
    usable: np.ndarray  # (step, sensor): and the walker is known to be in the room
    path: np.ndarray  # (beat, xy)

    def cut(self, steps: slice) -> Stretch:
        path = self.path.reshape(-1, 2, 2)[steps].reshape(-1, 2)
        return Stretch(self.swings[steps], self.levels[steps], self.usable[steps], path)

    def rewired(self, channels: np.ndarray) -> Stretch:
        return Stretch(self.swings[:, channels], self.levels[:, channels], self.usable[:, channels], self.path)

    @classmethod
    def joined(cls, stretches: Iterable[Stretch]) -> Stretch:
        return cls(*map(np.concatenate, zip(*stretches, strict=True)))


def _solve(normal: sparse.sparray, right: np.ndarray) -> np.ndarray:
    factors = splu(sparse.csc_array(normal), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factors.solve(right)


def _usual_taps() -> np.ndarray:
    """The inverse of an ordinary element and amplifier, over the band where people's signals lie."""
    s = 2j * np.pi * np.linspace(0.1, 12, 200)[:, None]
    inverse = (1 + 0.7 / s) * (1 + 2.5 / s) * (1 + 0.13 * s) * (1 + 0.04 * s)
    wanted = inverse * (1 - CARRIED * np.exp(-s * BEAT_S)) * np.exp((s / 25) ** 2 - s * BEAT_LAGS_S)
    delays, weight = np.exp(-s * (np.arange(WINDOW)[::-1] + 0.5) / GRID_HZ), np.abs(s / (5 + s) ** 2)
    delays, wanted = (np.vstack([(each * weight).real, (each * weight).imag]) for each in (delays, wanted))
    return np.linalg.lstsq(delays, wanted)[0].T


class _SensorFit:
    def __init__(
        self, splines: SplineBasis, points: np.ndarray, swings: np.ndarray, levels: np.ndarray, usable: np.ndarray
    ):
        self._splines, self._table_basis, self._table_shape = (
            splines,
            splines.basis(points.reshape(-1, 2)),
            points.shape[:2],
        )
        self._swings, self._levels, self._usable = swings[:, None], levels[:, None], usable.repeat(2)
        raw = (swings + levels[:, None])[usable]
        # Where a signal never clips, its extremes are not rails: a hard knee then leaves it as it is.
        low, high = np.quantile(raw, [0.0002, 0.9998])
        low, high = min(low, np.median(raw) - 0.25), max(high, np.median(raw) + 0.25)
        self._use(np.array([(low + high) / 2, (high - low) / 2, 0.95]), _usual_taps())
        self._misfit = np.full(splines.size, self.changes.var())
        self._predicted = np.zeros((1, len(self.changes)))

    def _use(self, rails: np.ndarray, taps: np.ndarray) -> None:
        self.rails, self.taps = rails, taps
        self._windows, self._doubts = (
            sliding_window_view(np.pad(part.ravel(), (WINDOW - SAMPLES_PER_STEP, 0)), WINDOW)[::SAMPLES_PER_STEP]
            for part in unclip(self._swings, self._levels, rails[None])
        )
        self.changes = (self._windows @ taps.T).ravel()
        self.hiss = 2e-3 * self.changes.var() + 1e-9
        self.noises = np.where(self._usable, self.hiss + (self._doubts @ taps.T**2).ravel(), -1)

    def fit_maps(self, now: np.ndarray, before: np.ndarray, folds: np.ndarray) -> None:
        """One map for each fold, fitted on the others. `now` and `before` are (draw, beat, xy)."""
        basis = self._splines.basis(now.reshape(-1, 2))
        design = basis - CARRIED * self._splines.basis(before.reshape(-1, 2))
        changes, noises, usable, folds = (
            np.tile(x, len(now)) for x in (self.changes, self.noises, self._usable, folds)
        )
        weights = usable / (basis @ self._misfit + np.abs(noises)) / (2 * len(now))
        parts = [(design[folds == k], weights[folds == k], changes[folds == k]) for k in range(_FOLDS)]
        normals = [rows.T @ (rows * w[:, None]) for rows, w, _ in parts]
        rights = [rows.T @ (w * wanted) for rows, w, wanted in parts]
        power = self._splines.local_mean(basis, changes**2, usable)
        normal, right = sum(normals) + sparse.diags_array(1 / (10 * power + 1e-9)), sum(rights)
        self.maps = np.array([_solve(normal - own, right - pull) for own, pull in zip(normals, rights, strict=True)])
        predicted = (design @ self.maps.T)[np.arange(len(folds)), folds]
        self._misfit = self._splines.local_mean(basis, (changes - predicted) ** 2, usable)
        self._predicted, self._weights = predicted.reshape(len(now), -1), weights.reshape(len(now), -1).mean(axis=0)

    def fit_filter(self, knees: tuple[float, ...]) -> None:
        """The taps, and the best of these knees, that bring the signal nearest to what the maps predict."""
        loudness, predicted = self.changes.std(), self._predicted.mean(axis=0)
        weights = 1 / (1 / (self._weights + 1e-12) + loudness**2)
        tried = []
        for knee in knees or self.rails[2:]:
            self._use(np.array([*self.rails[:2], knee]), self.taps)
            taps = np.zeros_like(self.taps)
            for beat in range(2):
                weighted = self._windows * weights[beat::2, None]
                normal = weighted.T @ self._windows
                normal += np.diag(weights[beat::2] @ self._doubts + 1e-4 * normal[-1, -1] + 1e-9)
                taps[beat] = np.linalg.solve(normal, predicted[beat::2] @ weighted)
            changes = (self._windows @ taps.T).ravel()
            # Without its loudness kept, the filter and the maps would shrink each other round by round.
            tried.append((weights @ (changes - predicted) ** 2, self.rails, taps * loudness / (changes.std() + 1e-12)))
        self._use(*min(tried, key=lambda each: each[0])[1:])

    def table(self, weights: np.ndarray, spacing: float) -> np.ndarray:
        flux, misfit = ((self._table_basis @ each).reshape(self._table_shape) for each in (weights, self._misfit))
        return np.stack([flux, *np.gradient(flux, spacing)[::-1], misfit], axis=-1, dtype=np.float32)


def fit_optics(sensors: tuple[Sensor, ...], bounds: np.ndarray, walk: Stretch, progress: Progress) -> Optics:
    """`bounds` is the room's [[left, bottom], [right, top]]."""
    spacing = max(0.03, math.sqrt(np.prod(np.ptp(bounds, axis=0)) / _MOST_TABLE_CELLS))
    points = np.stack(np.meshgrid(*(np.arange(low, high + spacing, spacing) for low, high in bounds.T)), axis=-1)
    grid, rng = np.array([*bounds[0], spacing]), np.random.default_rng(0)
    fits = [
        _SensorFit(SplineBasis(sensor, bounds), points, walk.swings[:, k], walk.levels[:, k], walk.usable[:, k])
        for k, sensor in enumerate(sensors)
    ]
    before, errors = np.vstack([walk.path[:1], walk.path[:-1]]), np.zeros((1, *walk.path.shape))
    known = walk.usable.any(axis=1).repeat(2)
    for done in range(ROUNDS + 1):
        stretches = (np.arange(len(before)) + rng.integers(_FOLD_BEATS)) // _FOLD_BEATS
        folds = rng.integers(_FOLDS, size=stretches[-1] + 1)[stretches]
        for fit in fits:
            fit.fit_maps(walk.path + errors, before + errors, folds)
            if done > 3 and done % 2 and done < ROUNDS:
                fit.fit_filter(_KNEES if done % 10 == 9 else ())
        progress(done / ROUNDS)
        if done == ROUNDS:
            break
        tables = np.array([np.stack([fit.table(fit.maps[k], spacing) for fit in fits], 2) for k in range(_FOLDS)])
        changes, noises = np.array([(fit.changes, fit.noises) for fit in fits]).transpose(1, 2, 0).copy()
        odds = error_odds(walk.path, changes, noises, tables, folds, grid)
        errors = unbiased(draw_errors(odds, _DRAWS, rng), walk.path, known)

    table = np.stack([fit.table(fit.maps.mean(axis=0), spacing) for fit in fits], axis=2)
    column, row = np.clip((walk.path - bounds[0]) / spacing, 0, np.array(table.shape[1::-1]) - 1).astype(int).T
    passed, speeds = table[row, column][known], np.hypot(*(walk.path - before)[known].T) / BEAT_S
    pace = float(np.median(speeds[speeds >= speeds.mean() / 2]))
    grain = math.sqrt(passed[..., 0].var(axis=0).sum() / ((passed[..., 1:3] ** 2).mean(axis=0).sum() + 1e-12))
    rails, taps, hiss = (np.array([getattr(fit, name) for fit in fits]) for name in ("rails", "taps", "hiss"))
    return Optics(np.arange(len(fits)), rails, taps, hiss, grid, table, 0.9 * grain, pace, 1, np.zeros(0, np.uint8))

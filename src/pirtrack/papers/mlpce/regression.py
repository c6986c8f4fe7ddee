"""The equations of Fang et al. (Optics Express 15(6), 3271, 2007), in the paper's symbols.

F [walk, frequency] holds spectra, M [walk, 2] their targets in the decision plane, and R [frequency, 2] maps one to
the other.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pirtrack.readings import Signal

RATE_HZ, FFT_POINTS, TOP_HZ = 50, 1024, 8.0
FREQUENCIES = np.arange(int(TOP_HZ * FFT_POINTS / RATE_HZ) + 1) * RATE_HZ / FFT_POINTS
LEVELS = 3
TARGETS = np.array([[np.cos(angle), np.sin(angle)] for angle in 2 * np.pi * np.arange(LEVELS) / LEVELS])
ERROR_SD = 0.1
MAX_FACTORS = 30


def spectral_feature(signal: Signal, start: float, end: float) -> np.ndarray:
    event = np.interp(np.arange(start, end, 1 / RATE_HZ), *signal)
    return np.abs(np.fft.rfft(event - event.mean(), FFT_POINTS))[: len(FREQUENCIES)] / RATE_HZ


def regression(F: np.ndarray, M: np.ndarray, k: int, C: np.ndarray | None = None) -> np.ndarray:
    """R = J (P' C^-1 P)^-1 P' C^-1 M, with F = U S V', J the first k columns of V, and P = F J (Eqs. 3 to 12)."""
    C = ERROR_SD**2 * np.eye(len(F)) if C is None else C
    J = np.linalg.svd(F, full_matrices=False)[2][:k].T
    P = F @ J
    weighted = np.linalg.solve(C, P).T  # P' C^-1
    return J @ np.linalg.solve(weighted @ P, weighted @ M)


def left_out_predictions(F: np.ndarray, M: np.ndarray) -> np.ndarray:
    """[k - 1, walk, 2]: each walk's point under the regression that is made without it, for every k.

    The scores are orthogonal and C is a multiple of I, so each factor adds a term of its own, and the decomposition
    of F F' gives them all.
    """
    most, products = min(MAX_FACTORS, len(F) - 2, F.shape[1]), F @ F.T
    predictions = np.empty((most, *M.shape))
    for walk in range(len(F)):
        rest = np.arange(len(F)) != walk
        squares, U = np.linalg.eigh(products[rest][:, rest])
        squares, U = np.maximum(squares[::-1][:most], 1e-12 * squares[-1]), U[:, ::-1][:, :most]
        predictions[:, walk] = np.cumsum((products[walk, rest] @ U / squares)[:, None] * (U.T @ M[rest]), axis=0)
    return predictions


def rmsep(predictions: np.ndarray, M: np.ndarray) -> np.ndarray:
    """The root mean squared error of prediction over the walks, for each of the two axes."""
    return np.sqrt(np.mean((predictions - M) ** 2, axis=-2))


def speed_levels(F: np.ndarray, fewest: int) -> np.ndarray:
    """0 for slow to 2 for fast, by k-means on the spectra's centres of mass. The paper labels them by hand."""
    speeds = np.log(F**2 @ FREQUENCIES / (F**2).sum(axis=1))
    levels = np.argsort(np.argsort(speeds)) * LEVELS // len(F)
    for _ in range(20):
        centres = np.bincount(levels, speeds) / np.bincount(levels)
        nearest = np.abs(speeds[:, None] - centres).argmin(axis=1)
        if np.bincount(nearest, minlength=LEVELS).min() < fewest:
            break
        levels = nearest
    return levels


class Gaussian(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> Gaussian:
        """Eqs. 13 to 15."""
        return cls(points.mean(axis=0), np.cov(points.T) + 1e-12 * np.eye(points.shape[1]))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Eq. 17."""
        gaps = points - self.mean
        distances = np.einsum("...i,ij,...j->...", gaps, np.linalg.inv(self.covariance), gaps)
        return -(distances + np.linalg.slogdet(2 * np.pi * self.covariance)[1]) / 2


class Roc(NamedTuple):
    """For each threshold, from the highest down, the shares of others' and of one's own walks that pass it."""

    thresholds: np.ndarray
    false_positives: np.ndarray
    true_positives: np.ndarray

    @classmethod
    def of(cls, own: np.ndarray, others: np.ndarray) -> Roc:
        thresholds = np.unique(np.concatenate([own, others]))[::-1]
        passing = [1 - np.searchsorted(np.sort(scores), thresholds) / len(scores) for scores in (others, own)]
        return cls(thresholds, *passing)

    @property
    def equal_error(self) -> int:
        """Where false alarms and misses are nearest to equal."""
        return int(np.abs(self.false_positives - (1 - self.true_positives)).argmin())

"""Open-set walker recognition by maximum likelihood principal components estimation, as published."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.recogniser import LATEST_WALKS, Evidence
from pirtrack.papers.mlpce.regression import (
    LEVELS,
    TARGETS,
    Gaussian,
    Roc,
    left_out_predictions,
    regression,
    rmsep,
    spectral_feature,
    speed_levels,
)
from pirtrack.walk import STRANGER, Verdict, Walk

FEWEST_AT_A_SPEED = 5
FEWEST_WALKS = LEVELS * FEWEST_AT_A_SPEED
LONE_MISSES = 0.1
"""With one person there are no impostors, and the threshold is set to reject this share of their own walks."""


@dataclass(frozen=True)
class Subject:
    """One registered person."""

    F: np.ndarray
    levels: np.ndarray
    errors: np.ndarray  # [k - 1, axis]: the leave-one-out RMSEP
    k: int
    R: np.ndarray
    clusters: list[Gaussian]
    left_out: np.ndarray  # [walk, axis]: each walk's point under the regression without it

    @classmethod
    def of(cls, F: np.ndarray) -> Subject:
        levels = speed_levels(F, FEWEST_AT_A_SPEED)
        M = TARGETS[levels]
        # With nearly a factor for each walk the clusters would shrink to points that no new walk hits.
        predictions = left_out_predictions(F, M)[: len(F) // 4]
        errors = rmsep(predictions, M)
        k = int((errors[1:] ** 2).sum(axis=1).argmin()) + 2  # one factor gives a line, not a plane
        R = regression(F, M, k)
        clusters = [Gaussian.of(F[levels == level] @ R) for level in range(LEVELS)]
        return cls(F, levels, errors, k, R, clusters, predictions[k - 1])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return np.max([cluster.log_density(points) for cluster in self.clusters], axis=0)


class Background:
    """The universal background model: one Gaussian over the shapes of all enrolled spectra, in a few factors."""

    FACTORS, MARGIN = 8, 3.0

    def __init__(self, F: np.ndarray) -> None:
        shapes = F / np.linalg.norm(F, axis=1, keepdims=True)
        self._mean, covariance = Gaussian.of(shapes)
        self._precision = np.linalg.inv(covariance + np.linalg.eigvalsh(covariance)[-self.FACTORS] * np.eye(F.shape[1]))
        self._limit = self.MARGIN**2 * max(map(self._distance, F))

    def _distance(self, feature: np.ndarray) -> float:
        gap = feature / (np.linalg.norm(feature) + 1e-30) - self._mean
        return float(gap @ self._precision @ gap)

    def accepts(self, feature: np.ndarray) -> bool:
        return self._distance(feature) < self._limit


class Mlpce:
    """Uses the sensor that saw most of the enrolled walks. With `shared_threshold`, one threshold serves everyone."""

    def __init__(self, gallery: Gallery, shared_threshold: bool = False) -> None:
        seen = Counter(sensor for walks in gallery.people.values() for walk in walks for sensor in walk.signals)
        if not seen:
            raise InputError("nobody is enrolled")
        self.sensor = seen.most_common(1)[0][0]
        self.sensors, self.names, self.shared_threshold = {self.sensor}, list(gallery.people), shared_threshold
        spectra = {
            name: np.array([self.feature(walk) for walk in walks[-LATEST_WALKS:] if self.sensor in walk.signals])
            for name, walks in gallery.people.items()
        }
        for name, F in spectra.items():
            if len(F) < FEWEST_WALKS:
                raise InputError(
                    f"{name!r} has {len(F)} walks, and MLPCE needs {FEWEST_WALKS}, a third each slow, moderate and "
                    f"fast; enroll {FEWEST_WALKS - len(F)} more (the paper has 120)"
                )
        self.subjects = {name: Subject.of(F) for name, F in spectra.items()}
        self.background = Background(np.vstack(list(spectra.values())))
        own = {name: subject.log_density(subject.left_out) for name, subject in self.subjects.items()}
        self.rocs: dict[str, Roc] = {}
        if len(own) == 1:
            self.common_threshold = float(np.quantile(own[self.names[0]], LONE_MISSES))
            self.thresholds = dict.fromkeys(own, self.common_threshold)
            return
        others = {
            name: subject.log_density(np.vstack([F for other, F in spectra.items() if other != name]) @ subject.R)
            for name, subject in self.subjects.items()
        }
        self.rocs = {name: Roc.of(own[name], others[name]) for name in own}
        self.thresholds = {name: float(roc.thresholds[roc.equal_error]) for name, roc in self.rocs.items()}
        common = Roc.of(np.concatenate(list(own.values())), np.concatenate(list(others.values())))
        self.common_threshold = float(common.thresholds[common.equal_error])

    def feature(self, walk: Walk) -> np.ndarray:
        return spectral_feature(walk.signals[self.sensor], walk.start, walk.end)

    def evidence(self, walk: Walk) -> Evidence | None:
        """The greatest density against its threshold, as a logarithm (Eq. 16). The other people are ruled out."""
        if self.sensor not in walk.signals or not self.background.accepts(feature := self.feature(walk)):
            return None
        densities = {name: float(subject.log_density(feature @ subject.R)) for name, subject in self.subjects.items()}
        best = max(densities, key=densities.__getitem__)
        threshold = self.common_threshold if self.shared_threshold else self.thresholds[best]
        return dict.fromkeys(densities, -np.inf) | {best: densities[best] - threshold}

    def identify(self, walk: Walk) -> Verdict:
        """The paper has no confidence. This one is density / (density + threshold), and is not calibrated."""
        evidence = self.evidence(walk) or {STRANGER: 0.0}
        best = max(evidence, key=evidence.__getitem__)
        return Verdict(best if evidence[best] >= 0 else STRANGER, float(1 / (1 + np.exp(-abs(evidence[best])))))

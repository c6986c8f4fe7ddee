"""What one sensor can measure of a walker: size, warmth, stride, and how the limbs swing.

The flux is the route's template, changed slowly along the path by the body's shape, and modulated at the rate of the
strides and of the steps by the limbs:

    flux(x) = sum over m = 0, 1, 2 and j of  shape_j(x) (a_mj cos 2 pi m s x + b_mj sin 2 pi m s x)

The shapes are the template and its quadrature under smooth envelopes, and s is the number of strides. For a given s
this is linear, so s is found by marginal likelihood. The noise and the priors of a and b are learned by EM.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pirtrack.identity.alignment import (
    PLACES,
    Placed,
    Trace,
    as_real,
    learn_routes,
    place,
    response,
    to_bins,
    to_places,
)
from pirtrack.readings import Signal

ENVELOPES = 5
HARMONICS = np.array([1, 2])
STRIDE_HZ = (0.5, 1.35)
USUAL_STRIDE_HZ, STRIDE_SPREAD = 0.9, 0.15
MOST_TO_LEARN_FROM = 120
_SHAPES = 2 * ENVELOPES
_RANKS = (10, 4, 2, 2, 1, 1, 1)
"""How many shapes each harmonic keeps in each round of EM. With several, a new shape can pass for a new s."""
_BUILD_SD = 0.3
_VAGUE = np.diag(np.tile(0.1 / (1 + np.arange(ENVELOPES) / 3), 2) ** 2)
_NOISE_HZ = np.geomspace(0.15, 8, 9)
_ENVELOPES = np.cos(np.pi * np.arange(ENVELOPES)[:, None] * np.clip(PLACES / 0.8 + 0.5, 0, 1))


class Measured(NamedTuple):
    route: int
    pace: float
    """The logarithm of the walk's duration."""
    traits: np.ndarray
    """The logarithms of strides, warmth and misfit; two widths; the roots of the swing at each stride and step."""
    misfit: float
    """The share of the signal that the model leaves unexplained, as an amplitude."""


class _Fit(NamedTuple):
    strides: float
    weights: np.ndarray  # in units of their priors
    covariance: np.ndarray
    noise: np.ndarray  # [bin]: the expected square of the residual
    misfit: float


class GaitModel:
    """Learned from one sensor's walks, without their names."""

    def __init__(self, signals: Sequence[Signal], directions_only: bool = False) -> None:
        chosen = np.random.default_rng(0).permutation(len(signals))[:MOST_TO_LEARN_FROM]
        traces = [Trace.of(signals[index]) for index in chosen]
        self.templates = learn_routes(traces, directions_only)
        placed = [place(trace, self.templates) for trace in traces]
        waves = to_places(np.stack([self.templates, 1j * self.templates], axis=1))
        self._shapes = (waves[:, :, None] * _ENVELOPES).reshape(-1, _SHAPES, len(PLACES))  # [route, shape, place]
        usual = np.median([found.trace.duration for found in placed])
        self._strides = np.linspace(STRIDE_HZ[0] * usual, STRIDE_HZ[1] * usual, 32)
        self._noise = np.log(1e-4 * np.mean(np.abs(self.templates) ** 2) * usual * (1 + 30 / (1 + _NOISE_HZ**4)))
        build, limbs = _BUILD_SD**2 * np.eye(_SHAPES), np.array([_VAGUE] * len(HARMONICS))
        for rank in _RANKS:
            self._set_priors(build, limbs, rank)
            fits = [self._fit(found) for found in placed]
            self._noise = _smooth_noise([found.trace for found in placed], fits)
            build, limbs = self._likeliest_priors(fits)
        self._set_priors(build, limbs, _RANKS[-1])

    def _likeliest_priors(self, fits: Sequence[_Fit]) -> tuple[np.ndarray, np.ndarray]:
        moments = np.sum([np.outer(fit.weights, fit.weights) + fit.covariance for fit in fits], axis=0)
        build = self._build_root.T @ moments[:_SHAPES, :_SHAPES] @ self._build_root / len(fits)
        build[0, 0] += _BUILD_SD**2  # strangers may be far warmer or colder
        # A harmonic's cosines and sines have one prior, since a walk may begin anywhere in the stride.
        blocks = np.einsum("cmicmj->mij", moments[_SHAPES:, _SHAPES:].reshape((2, *self._roots.shape[:2]) * 2))
        limbs = (self._roots.transpose(0, 2, 1) @ blocks @ self._roots + _VAGUE) / (2 * len(fits) + 1)
        return build + 1e-4 * np.eye(_SHAPES), limbs

    def _set_priors(self, build: np.ndarray, limbs: np.ndarray, rank: int) -> None:
        """Take covariances over the shapes: one for the build, and one for each harmonic."""
        sizes, directions = np.linalg.eigh(limbs)
        roots = (directions * np.sqrt(sizes)[:, None]).transpose(0, 2, 1)
        self._roots = roots[:, : -rank - 1 : -1]  # [harmonic, rank, shape], the largest first
        self._build_root = np.linalg.cholesky(build).T
        self._limbs = np.einsum("mks,rsp->rmkp", self._roots, self._shapes)
        self._build = self._build_root @ to_bins(self._shapes)
        self._searched = [self._basis(route, self._strides) for route in range(len(self.templates))]

    def _basis(self, route: int, strides: np.ndarray) -> np.ndarray:
        """[strides, weight, bin]"""
        phases = 2 * np.pi * strides[:, None, None, None] * HARMONICS[:, None, None] * PLACES
        limbs = to_bins(np.stack([np.cos(phases), np.sin(phases)], axis=1) * self._limbs[route])
        build = np.broadcast_to(self._build[route], (len(strides), *self._build.shape[1:]))
        return np.concatenate([build, limbs.reshape(len(strides), -1, limbs.shape[-1])], axis=1)

    def _fit(self, found: Placed) -> _Fit:
        trace, route = found.trace, found.route
        noise = np.exp(np.interp(np.log(trace.hertz), np.log(_NOISE_HZ), self._noise)) / trace.duration
        scale, passed = np.sqrt(2 / noise), response(trace.hertz)
        spectrum = trace.spectrum()
        # Dividing by the response's phase leaves a real weight for each bin.
        target = as_real((spectrum - passed * self.templates[route]) * scale * np.abs(passed) / passed)
        weight = np.tile(np.abs(passed) * scale, 2)

        def normal_equations(basis: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            design = as_real(basis) * weight
            return design, design @ design.transpose(0, 2, 1) + np.eye(design.shape[1]), design @ target

        _, precision, pull = normal_equations(self._searched[route])
        explained = np.einsum("sw,sw->s", pull, np.linalg.solve(precision, pull[..., None])[..., 0])
        oddness = np.log(self._strides / trace.duration / USUAL_STRIDE_HZ) / STRIDE_SPREAD
        evidence = explained - np.linalg.slogdet(precision)[1] - oddness**2
        best = int(np.clip(evidence.argmax(), 1, len(evidence) - 2))
        before, at, after = evidence[best - 1 : best + 2]
        between = np.clip((after - before) / (2 * max(2 * at - before - after, 1e-9)), -1, 1)
        strides = np.interp(best + between, np.arange(len(evidence)), self._strides)
        (design,), (precision,), (pull,) = normal_equations(self._basis(route, np.array([strides])))
        covariance = np.linalg.inv(precision)
        weights = covariance @ pull
        residual = target - weights @ design
        squares = (residual**2 + np.einsum("wb,wb->b", design, covariance @ design)).reshape(2, -1).sum(axis=0)
        misfit = np.linalg.norm(residual) / (np.linalg.norm(spectrum * scale) + 1e-30)
        return _Fit(float(strides), weights, covariance, squares / scale**2, float(misfit))

    def measure(self, signal: Signal) -> Measured:
        found = place(Trace.of(signal), self.templates)
        fit = self._fit(found)
        build = fit.weights[:_SHAPES] @ self._build_root
        gain = max(1 + build[0], 0.02)
        swings = np.hypot(*fit.weights[_SHAPES:].reshape(2, -1)) * np.linalg.norm(self._roots[:, 0], axis=1)
        # A wide body blurs the facets most in the middle of the path, where they are closest. The odd envelopes and the
        # quadrature hold what is left of the path's slant and of the timing.
        traits = np.concatenate(
            [np.log([fit.strides, gain, fit.misfit + 1e-9]), build[[2, 4]] / gain, np.sqrt(swings / gain)]
        )
        return Measured(found.route, float(np.log(found.trace.duration)), traits, fit.misfit)


def _smooth_noise(traces: Sequence[Trace], fits: Sequence[_Fit]) -> np.ndarray:
    """The logarithm of the noise's density at _NOISE_HZ."""
    hertz = np.concatenate([trace.hertz for trace in traces])
    density = np.concatenate([fit.noise * trace.duration for trace, fit in zip(traces, fits, strict=True)])
    nearness = np.exp(-0.5 * (np.log(hertz / _NOISE_HZ[:, None]) / 0.25) ** 2) + 1e-12
    return np.log(nearness @ density / nearness.sum(axis=1) + 1e-30)

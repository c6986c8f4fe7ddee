"""Taking the speed out of a walk: from time to place along the path, and onto the template of its route.

A place is a share of the walk's duration, 0 in its middle. Spectra are over place, so a lens puts its facets in the
same bins at any speed. The electronics filter in time, so they weigh those bins differently for each walk.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pirtrack.readings import Signal

POINTS, BINS, SPAN = 512, 72, 1.6
PLACES = (np.arange(POINTS) / POINTS - 0.5) * SPAN
CYCLES = np.arange(1, BINS + 1) / SPAN
"""Of each bin, in one duration."""
MAX_ROUTES = 10
FEWEST_ON_ROUTE = 3
SAME_ROUTE = 0.05
"""Walks need no template of their own while another correlates within this of the usual."""
_BENDS = np.polynomial.legendre.legvander(np.clip(PLACES / 0.42, -1, 1), 4).T[2:]
"""How a walk may run early and late along the way, as when its path curves or its speed changes."""
_BEND_COST = 30.0
_STRETCHES = np.exp(np.linspace(-0.18, 0.18, 19))


def to_bins(curves: np.ndarray) -> np.ndarray:
    return np.fft.rfft(curves, norm="forward")[..., 1 : BINS + 1]


def to_places(spectra: np.ndarray) -> np.ndarray:
    return np.fft.irfft(np.insert(spectra, 0, 0, axis=-1), POINTS, norm="forward")


def as_real(spectra: np.ndarray) -> np.ndarray:
    return np.concatenate([spectra.real, spectra.imag], axis=-1)


def response(hertz: np.ndarray) -> np.ndarray:
    """A typical element and amplifier. What a real one does otherwise is learned as a trend with speed."""
    s = 1j * hertz
    return s * s / ((s + 0.1) * (s + 0.3) * (1 + s) * (1 + s / 6))


def _trust(hertz: np.ndarray) -> np.ndarray:
    """How much of a bin is the walker, and not draughts below or hiss above."""
    return 1 / ((1 + (0.5 / hertz) ** 2) * (1 + (hertz / 4) ** 4))


@dataclass(frozen=True)
class Trace:
    """One sensor's view of a walk, and when the walker was at each place."""

    signal: Signal  # about its resting level
    middle: float
    duration: float
    bend: np.ndarray = field(default_factory=lambda: np.zeros(len(_BENDS)))

    @classmethod
    def of(cls, signal: Signal) -> Trace:
        times, values = signal.times - signal.times[0], signal.values
        if (width := round(len(times) / max(times[-1], 1) / 50)) > 1:  # so that fast samples do not alias
            values = np.convolve(
                np.pad(values, (width // 2, (width - 1) // 2), "edge"), np.ones(width) / width, "valid"
            )
        fade = np.clip(np.minimum(times, times[-1] - times) / 0.5, 0, 1)
        whole = cls(Signal(times, (values - np.median(values[times < 0.7])) * fade), times[-1] / 2, max(times[-1], 1))
        energy = np.cumsum(to_places(whole.flux()) ** 2 + 1e-30)
        first, last = whole.middle + whole.duration * np.interp([0.01, 0.99], energy / energy[-1], PLACES)
        return replace(whole, middle=(first + last) / 2, duration=max(last - first, 0.3) / 0.76)

    @property
    def hertz(self) -> np.ndarray:
        return CYCLES / self.duration

    def spectrum(self, stretch: np.ndarray | float = 1.0) -> np.ndarray:
        times = self.middle + self.duration * stretch * (PLACES + self.bend @ _BENDS)
        return to_bins(np.interp(times, *self.signal, left=0, right=0))

    def flux(self, stretch: np.ndarray | float = 1.0) -> np.ndarray:
        """The spectrum of the heat that fell on the element, as far as it can be told."""
        hertz = self.hertz / stretch
        return self.spectrum(stretch) / response(hertz) * _trust(hertz)


class Placed(NamedTuple):
    route: int
    trace: Trace
    likeness: float
    """The correlation with that route's template."""


def _polish(trace: Trace, template: np.ndarray) -> tuple[Trace, float]:
    """Gauss-Newton steps on the middle, the duration and the bends. Also gives the correlation that is reached."""
    slope = to_places(2j * np.pi * CYCLES * template)
    shapes = np.vstack([template, to_bins(slope * np.vstack([np.ones(POINTS), PLACES, _BENDS]))])
    for _ in range(3):
        basis = as_real(shapes * _trust(trace.hertz))
        normal = basis @ basis.T
        cost = np.r_[0, 0, 0, np.ones(len(_BENDS))] * _BEND_COST * normal[0, 0]
        gain, *moves = np.linalg.solve(normal + np.diag(cost), basis @ as_real(trace.flux()))
        shift, stretch, *bend = np.clip(np.array(moves) / max(gain, 1e-9), -0.03, 0.03)
        middle, duration = trace.middle - shift * trace.duration, trace.duration * (1 - stretch)
        trace = Trace(trace.signal, middle, duration, trace.bend - bend)
    found, wanted = trace.flux(), template * _trust(trace.hertz)
    return trace, float(np.vdot(wanted, found).real / (np.linalg.norm(found) * np.linalg.norm(wanted) + 1e-30))


def place(trace: Trace, templates: np.ndarray) -> Placed:
    """Search every route, stretch and shift, and polish the two best routes."""
    units = templates / np.linalg.norm(templates, axis=1, keepdims=True)
    flux = trace.flux(_STRETCHES[:, None])  # [stretch, bin]
    flux /= np.linalg.norm(flux, axis=1, keepdims=True) + 1e-30
    likeness = to_places(flux * units[:, None].conj())  # [route, stretch, shift]
    found = []
    for route in np.argsort(-likeness.max(axis=(1, 2)))[:2]:
        stretch, shift = divmod(likeness[route].argmax(), POINTS)
        duration = trace.duration * float(_STRETCHES[stretch])
        middle = trace.middle + duration * PLACES[(shift + POINTS // 2) % POINTS]
        found.append(Placed(int(route), *_polish(Trace(trace.signal, middle, duration), templates[route])))
    return max(found, key=lambda placed: placed.likeness)


def _template(traces: Sequence[Trace]) -> np.ndarray:
    trust = np.sum([_trust(trace.hertz) for trace in traces], axis=0)
    return np.sum([trace.flux() for trace in traces], axis=0) / (trust + 0.05 * len(traces))


def _centred(alone: Sequence[Trace], aligned: Sequence[Trace]) -> list[Trace]:
    """Aligned traces that keep, on average, the middle and duration that they had alone, and no bend."""
    pairs = list(zip(alone, aligned, strict=True))
    shift = np.mean([(old.middle - new.middle) / old.duration for old, new in pairs])
    stretch = np.mean([old.duration / new.duration for old, new in pairs])
    bend = np.mean([trace.bend for trace in aligned], axis=0)
    return [Trace(t.signal, t.middle + shift * t.duration, t.duration * stretch, t.bend - bend) for t in aligned]


def _first_swing_is_up(template: np.ndarray) -> bool:
    """Which of the element's two plates is met first. But for that, the way back is much like the way there."""
    flux = to_places(template)
    return bool(flux[np.argmax(np.abs(flux) > 0.15 * np.abs(flux).max())] > 0)


def learn_routes(traces: Sequence[Trace], directions_only: bool = False) -> np.ndarray:
    """A template [route, bin] for each way in which people pass: two directions, and more where paths differ.

    This is k-means from too many seeds, in which routes that have become alike are merged.
    """
    rng, unlike, seeds = np.random.default_rng(0), np.ones(len(traces)), []
    for _ in range(min(MAX_ROUTES, len(traces))):
        seeds.append(_template([traces[rng.choice(len(traces), p=unlike**2 / (unlike @ unlike))]]))
        unlike = np.clip([1 - place(trace, seeds[-1][None]).likeness for trace in traces], 1e-6, unlike)
    templates = np.array(seeds)
    for fewest in (1, 2, *[max(FEWEST_ON_ROUTE, len(traces) / 25)] * 2):
        found = [place(trace, templates) for trace in traces]
        usual = np.median([placed.likeness for placed in found])
        routes = [[at for at, placed in enumerate(found) if placed.route == route] for route in range(len(templates))]
        kept: list[np.ndarray] = []
        for members in sorted(routes, key=len, reverse=True):
            if kept and len(members) < fewest:
                break
            alone = [traces[at] for at in members]
            template = _template(_centred(alone, [found[at].trace for at in members]))
            same_way = np.array([other for other in kept if _first_swing_is_up(other) == _first_swing_is_up(template)])
            if not len(same_way) or (
                not directions_only and np.median([place(t, same_way).likeness for t in alone[:9]]) < usual - SAME_ROUTE
            ):
                kept.append(template)
        templates = np.array(kept)
    return templates

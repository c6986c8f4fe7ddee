"""Raw analog readings made alike: one rate, centred on zero, scaled to the rails, and marked where they are faulty."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pirtrack.errors import InputWarning
from pirtrack.readings import Signal
from pirtrack.signal.analog_health import AnalogHealth
from pirtrack.signal.health import Health
from pirtrack.signal.resampling import Block, Resampler
from pirtrack.signal.resting_level import RestingLevel

DEFAULT_FULL_SCALE = 1023.0
_USUAL_FULL_SCALES = np.array([3.3, 5, 1023, 4095, 32767, 65535])


def fitting_full_scale(highest: float, declared: float | None = None) -> float:
    """As declared, unless this reading rules that out. Else the smallest usual full scale that holds it."""
    fitting = float(_USUAL_FULL_SCALES[_USUAL_FULL_SCALES[:-1].searchsorted(highest / 1.05)])
    return declared if declared and declared != DEFAULT_FULL_SCALE and highest <= 1.05 * declared else fitting


class Conditioned(NamedTuple):
    first_step: int
    swings: np.ndarray  # (step, sensor, sample): about -1 to 1 from rail to rail; 0 where not usable
    usable: np.ndarray  # (step, sensor)
    levels: np.ndarray  # (step, sensor): the resting level that was taken off, in the same unit


class Conditioner:
    """For the analog sensors of one room, given by id with their full scales."""

    def __init__(self, full_scales: Mapping[str, float]) -> None:
        self.resampler = Resampler(list(full_scales))
        self._declared = np.array(list(full_scales.values()), float)
        self._highest = np.zeros(len(full_scales))
        self._warned: set[int] = set()
        self._health = AnalogHealth(len(full_scales))
        self._resting = RestingLevel(len(full_scales))

    def update(self, signals: Mapping[str, Signal], until: float) -> Iterator[Conditioned]:
        """The steps that are complete now that everything before `until` has come."""
        for block in self.resampler.update(signals, until):
            scales = self._full_scales(block)
            usable = self._health.follow(block.values / scales[..., None], block.arrived)
            values = np.where(usable[..., None], block.values, 0)
            levels = self._resting.follow(values.mean(axis=2), usable)
            swings = (values - levels[..., None]) * (2 * usable / scales)[..., None]
            yield Conditioned(block.first_step, swings.clip(-2, 2).astype(np.float32), usable, 2 * levels / scales)

    def health(self) -> dict[str, Health]:
        heard = self.resampler.last_heard
        return {name: self._health.report(index, heard.get(name)) for index, name in enumerate(self.resampler.sensors)}

    def _full_scales(self, block: Block) -> np.ndarray:
        """As declared, unless the readings so far rule that out: volts under the default, or a wider converter."""
        held = block.values.min(axis=2)  # a lone spike proves nothing
        held = np.where(held < -0.2, self._declared, held)
        highest = np.fmax(np.fmax.accumulate(held, axis=0), self._highest)
        self._highest = highest[-1]
        fitting = _USUAL_FULL_SCALES[_USUAL_FULL_SCALES[:-1].searchsorted(highest / 1.05)]
        in_volts = (self._declared == DEFAULT_FULL_SCALE) & (highest > 0.3) & (fitting <= 5)
        scales = np.where(in_volts | (highest > 1.05 * self._declared), fitting, self._declared)
        for index in {*np.flatnonzero(scales[-1] != self._declared).tolist()} - self._warned:
            self._warned.add(index)
            warnings.warn(
                f"sensor {self.resampler.sensors[index]!r}: its readings do not fit full_scale = "
                f"{self._declared[index]:g}, so {scales[-1, index]:g} is assumed; set it in the site file",
                InputWarning,
                stacklevel=1,
            )
        return scales

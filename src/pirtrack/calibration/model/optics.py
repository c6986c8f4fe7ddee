"""What a calibration walk learns about a room: how each sensor's signal depends on where someone is.

Undoing a sensor's rails and filters leaves the change in infrared flux. For people at x_k, each as warm as a_k,

    change(t) = sum over k of a_k (flux(x_k(t)) - CARRIED flux(x_k(t - BEAT_S))) + noise
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

BEAT_S = 0.1
BEAT_LAGS_S = np.array([0.25, 0.15])
"""Each step has two beats, this long before the end of its window: undoing a filter needs later samples."""
CARRIED = 0.9


class Optics(NamedTuple):
    wiring: np.ndarray  # (sensor,): the recorded channel that really comes from the sensor at this place
    rails: np.ndarray  # (sensor, [middle, half the span, softness of the knee, from 0 to 1])
    taps: np.ndarray  # (sensor, beat, WINDOW): from a window of signal to the change in flux
    hiss: np.ndarray  # (sensor,): the variance of a change when nobody moves
    grid: np.ndarray  # [x of the first column, y of the first row, spacing]
    table: np.ndarray  # (row, column, sensor, [flux, its slope in x, in y, a walker's variance about it])
    grain: float  # metres over which a walker's flux is nearly linear
    pace: float  # the walker's usual speed in this room
    most_matched: int  # the most people whom matching the waveforms helps
    specialist: np.ndarray  # the bytes of the ONNX graph of this room's own network; none if it has none


def unclip(swings: np.ndarray, levels: np.ndarray, rails: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(..., sensor, sample) as it would be without rails, and the variance that this guess adds."""
    middle, half, knee = rails.T[..., None]

    def opened(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        share = np.clip((values - middle) / half, -1, 1)
        return np.arctanh(knee * share) / knee, share

    signal, share = opened(swings + levels[..., None])
    return signal - opened(levels[..., None])[0], 0.15 * np.abs(share) ** 100


def look_up(table: np.ndarray, grid: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(sensor, [flux, its slope in x, in y, the variance about it], ...) from someone at each (x, y)."""
    (left, bottom, spacing), (rows, columns) = grid.tolist(), table.shape[:2]
    u, v = ((x - left) / spacing).clip(0, columns - 1), ((y - bottom) / spacing).clip(0, rows - 1)
    column, row = np.rint(u), np.rint(v)
    cells = table.reshape(rows * columns, -1, 4).take(row.astype(int) * columns + column.astype(int), axis=0)
    found = np.moveaxis(cells, (-2, -1), (0, 1)).copy()
    found[:, 0] += found[:, 1] * (spacing * (u - column)) + found[:, 2] * (spacing * (v - row))
    return found

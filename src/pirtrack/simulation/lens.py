"""Fresnel lenses. Each facet casts the element's two plates into the room as a positive and a negative beam."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import shapely

from pirtrack.simulation.body import Glow
from pirtrack.simulation.dice import Dice
from pirtrack.site import Sensor

WAIST_M = 1.0
_PIXELS = 192


@dataclass(frozen=True)
class Lens:
    """A sensitivity for each direction, in a stereographic projection about the optical axis.

    It is held as a summed-area table, so that what falls on a part of any apparent size takes four look-ups.
    """

    position: np.ndarray
    axes: np.ndarray  # rows: image x, image y, optical axis
    table: np.ndarray  # (image x, image y)
    extent: np.ndarray  # the image spans -extent to extent on each axis
    falloff: float = 0.0
    """Real lenses lose focus with distance, each in its own way: flux is scaled by distance to this power."""

    def flux(self, glow: Glow) -> np.ndarray:
        offsets = glow.centres.T.astype(np.float32, order="C")  # (xyz, part, time)
        offsets -= self.position.astype(np.float32)[:, None, None]
        x, y, z = offsets
        distance = np.sqrt(x * x + y * y + z * z) + 0.05
        local = np.tensordot(self.axes.astype(np.float32), offsets, 1)
        middle = (_PIXELS - 1) / 2
        zoom = (2 * middle / self.extent).astype(np.float32)[:, None, None] / (distance + local[2])
        sizes = glow.half_sizes.T[..., None].astype(np.float32)  # ([wide, tall], part, 1)
        if self.axes[2, 2] < -0.8:  # seen end-on from above, and more from the side further out
            sizes = np.sqrt(sizes[0] * (sizes[1] + (sizes[0] - sizes[1]) * (z / distance) ** 2))
        flux = (glow.warmth.T * self._within(middle + zoom * local[:2], zoom * sizes)).sum(axis=0, dtype=float)
        return flux * (x[0] ** 2 + y[0] ** 2 + 1) ** (self.falloff / 2)

    def _within(self, centres: np.ndarray, half_sizes: np.ndarray) -> np.ndarray:
        """The sensitivity summed over boxes, which are given in pixels: (uv, ...)."""
        sides = []
        for edges in (centres + half_sizes, centres - half_sizes):
            pixels = np.floor(edges.clip(0, _PIXELS - 1.001, out=edges))
            sides.append((edges - pixels, pixels.astype(np.int32)))
        corners = []
        for ((u, _), (i, _)), ((_, v), (_, j)) in product(sides, repeat=2):
            at, by_u, by_v, by_both = np.moveaxis(self._bilinear.take(_PIXELS * i + j, axis=0), -1, 0)
            corners.append(at + v * by_v + u * (by_u + v * by_both))
        return corners[0] - corners[1] - corners[2] + corners[3]

    @cached_property
    def _bilinear(self) -> np.ndarray:
        """(pixel, coefficient): the table's value, and its differences along u, along v, and along both."""
        by_u, by_v = (np.diff(self.table, axis=axis, append=0) for axis in (0, 1))
        parts = [self.table, by_u, by_v, np.diff(by_u, axis=1, append=0)]
        return np.stack(parts, axis=-1, dtype=np.float32).reshape(-1, 4)


def _project(directions: np.ndarray, axes: np.ndarray) -> np.ndarray:
    local = directions @ axes.T
    return 2 * local[:, :2] / (np.linalg.norm(local, axis=1) + local[:, 2])[:, None]


def _paint(beams: np.ndarray, widths: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The summed-area table of Gaussian beams (beam, uv), and its extent."""
    extent = (np.abs(beams) + 3 * widths).max(axis=0)
    pixels = np.linspace(-1, 1, _PIXELS)[:, None, None] * extent
    profiles = np.exp(-0.5 * np.minimum(((pixels - beams) / widths) ** 2, 50))  # (pixel, beam, uv)
    summed = (profiles.cumsum(axis=0) - profiles / 2) * extent / _PIXELS
    return (summed[..., 0] * strengths) @ summed[..., 1].T, extent


def _dome_facets(model: Dice, pitch: float, reach: float) -> np.ndarray:
    """Facet centres in the image out to `reach`: in rings, on a honeycomb or on a square grid."""
    count = int(reach / pitch) + 2
    if model.chance(0.6):
        per_ring = model.between(4.5, 7.5)
        rings = [np.zeros(1, complex)]
        for ring in range(1, count):
            angle = 2 * np.arctan(ring * pitch / 2) if ring * pitch > 1 else ring * pitch
            facets = round(per_ring * ring * np.sin(angle) / angle)
            rings.append(ring * pitch * np.exp(2j * np.pi * (np.arange(facets) / facets + model.rng.random())))
        return np.concatenate(rings)
    columns, rows = np.mgrid[-count : count + 1, -count : count + 1].reshape(2, -1)
    return pitch * (columns + rows % 2 / 2 + 0.87j * rows if model.chance(0.6) else columns + 1j * rows)


def dome_lens(position: np.ndarray, view: shapely.Polygon, model: Dice, unit: Dice) -> Lens:
    """A ceiling lens, masked so that it sees `view` at waist height.

    `model` draws what all lenses of one make share, and `unit` how this one was moulded and mounted.
    """
    drop, turn = max(position[2] - WAIST_M, 0.5), unit.rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(turn), np.sin(turn), 0], [np.sin(turn), -np.cos(turn), 0], [0, 0, -1]])
    corners = shapely.get_coordinates(view) - position[:2]
    outline = _project(np.c_[corners, np.full(len(corners), -drop)], axes)
    pitch = min(np.radians(model.scale(7, 19)), np.sqrt(shapely.Polygon(outline).area / 6))
    reach = float(np.linalg.norm(outline, axis=1).max())
    pitch = max(pitch, reach / 14)
    gap, width = pitch * model.between(0.3, 0.6), pitch * model.between(0.1, 0.3)
    widths = np.array([width, width * model.between(1, 2)])
    quad, dimming, unevenness, falloff = (
        model.chance(0.2),
        model.between(0, 3),
        model.between(0, 0.4),
        model.between(-0.5, 0.9),
    )
    facets = _dome_facets(model, pitch, reach)
    facets = facets + pitch * unevenness * 0.4 * (unit.rng.normal(size=(len(facets), 2)) @ [1, 1j])
    facets = facets[np.abs(facets) < 1.8]

    # The mask is cut and mounted by hand, and may cover part of a facet.
    squared = np.abs(facets) ** 2 / 4
    hits = position[:2] + (np.c_[facets.real, facets.imag] * (drop / (1 - squared))[:, None]) @ axes[:2, :2]
    hits += unit.rng.normal(0, unit.between(0.02, 0.09), 2)
    inside = np.where(shapely.contains_xy(view, hits), 1, -1) * shapely.distance(view.boundary, shapely.points(hits))
    opening = np.clip(0.5 + (inside + unit.rng.normal(0, 0.03)) / unit.scale(0.02, 0.4), 0, 1)
    opening[inside.argmax()] = 1
    strengths = opening * ((1 - squared) / (1 + squared)) ** dimming * unit.rng.lognormal(0, unevenness, len(facets))

    plates = gap / 2 * (np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) if quad else np.array([1, -1]))
    signs = np.resize([1, -unit.rng.normal(1, 0.04)], len(plates))
    beams = (facets[opening > 0, None] + plates).ravel()
    widths = np.full(2, width) if quad else widths
    table, extent = _paint(np.c_[beams.real, beams.imag], widths, np.outer(strengths[opening > 0], signs).ravel())
    return Lens(position, axes, table, extent, falloff)


def fan_lens(sensor: Sensor, model: Dice, unit: Dice) -> Lens:
    """A wall lens: a fan of facets, in one tall tier or in several that are aimed at different distances."""
    assert sensor.position is not None and sensor.heading is not None
    position = np.array(sensor.position) + unit.rng.normal(0, 0.03, 3)
    heading = np.radians(sensor.heading + unit.rng.normal(0, unit.between(0.5, 3.5)))
    axes = np.array([[-np.sin(heading), np.cos(heading), 0], [0, 0, 1], [np.cos(heading), np.sin(heading), 0]])
    usual_pitch = model.scale(6, 16)
    count = sensor.facets or max(round(sensor.fov / usual_pitch), 1)
    pitch = np.radians(sensor.fov) / count * unit.rng.normal(1, 0.02)
    gap, width = pitch * model.between(0.3, 0.55), max(pitch * model.between(0.08, 0.22), 0.012)
    dimming, unevenness, falloff = model.between(0, 2.5), model.between(0, 0.35), model.between(-0.9, 0.3)
    bearings = pitch * (np.arange(count) - (count - 1) / 2 + unit.rng.normal(0, 0.25 * unevenness, count))
    strengths = np.cos(0.8 * bearings) ** dimming * unit.rng.lognormal(0, unevenness, count)

    drop = position[2] - WAIST_M
    lowest, highest = -np.arctan2(drop, 1.2), -np.arctan2(drop, min(sensor.range, 8))
    spread = np.radians(model.scale(2, 25))
    tiers = np.linspace(min(lowest, highest) - spread, max(lowest, highest) + spread / 2, 5)
    height = np.ptp(tiers) / 4 * model.between(0.35, 0.8) + 0.02
    bearing, tier = np.broadcast_arrays((bearings[:, None] + [gap / 2, -gap / 2]).reshape(-1, 1), tiers)
    directions = np.stack([np.sin(bearing) * np.cos(tier), np.sin(tier), np.cos(bearing) * np.cos(tier)], axis=-1)
    signed = np.outer(strengths, [1, -unit.rng.normal(1, 0.04)]).ravel().repeat(len(tiers))
    table, extent = _paint(_project(directions.reshape(-1, 3), np.eye(3)), np.array([width, height]), signed)
    return Lens(position, axes, table, extent, falloff)

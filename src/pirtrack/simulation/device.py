"""One mounted sensor: a lens and an amplifier of some make."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import shapely

from pirtrack.simulation.body import Body, Glow, Poses
from pirtrack.simulation.dice import Dice
from pirtrack.simulation.electronics import Amplifier
from pirtrack.simulation.lens import dome_lens, fan_lens
from pirtrack.simulation.sight import Furniture
from pirtrack.site import Sensor


class Device:
    """Devices with the same `make` share their design; `unit` draws this one's tolerances, mounting and noise."""

    def __init__(self, sensor: Sensor, room: shapely.Polygon, rate: float, make: int, unit: Dice, trim: Body) -> None:
        optics, circuit = (Dice(np.random.default_rng([make, part]), unit.variety) for part in range(2))
        view = sensor.view or room.convex_hull
        if sensor.heading is not None:
            self.lens = fan_lens(sensor, optics, unit)
        else:
            position = sensor.position or (*view.centroid.coords[0], 2.5)
            self.lens = dome_lens(np.array(position) + unit.rng.normal(0, 0.02, 3), view, optics, unit)
        self.amplifier = Amplifier(rate, circuit, unit)
        self.shadow: shapely.Geometry = shapely.Polygon()
        """The part of the floor that walls hide."""
        self.furniture: list[Furniture] = []
        self.amplifier.trim(self.lens.flux(trim.glow(_test_walk(view.intersection(room), rate))))

    def read(self, glows: Iterable[Glow], samples: int) -> np.ndarray:
        """The next samples, as shares of full scale. Signals add: bodies do not hide each other."""
        return self.amplifier(sum(map(self._flux, glows), np.zeros(samples)))

    def _flux(self, glow: Glow) -> np.ndarray:
        if not self.shadow.is_empty:
            shapely.prepare(self.shadow)
            hidden = shapely.contains_xy(self.shadow, glow.centres[..., 0], glow.centres[..., 1])
            glow = glow._replace(warmth=glow.warmth * ~hidden)
        for obstacle in filter(None, [*self.furniture, glow.beyond]):
            glow = glow._replace(warmth=glow.warmth * obstacle.in_sight(self.lens.position, glow.centres))
        return self.lens.flux(glow)


def _test_walk(area: shapely.Geometry, rate: float) -> Poses:
    """Half a minute of loops over the area, at about walking speed."""
    left, bottom, right, top = area.bounds
    reach = 0.38 * np.array([right - left, top - bottom])
    times = np.arange(0, 30, 1 / rate)
    xy = area.centroid.coords[0] + reach * np.sin(times[:, None] * [0.75, 1.07] / (reach + 0.1) + [0, 1])
    steps = np.gradient(xy, axis=0)
    lengths = np.hypot(*steps.T)
    return Poses(times, xy, np.arctan2(steps[:, 1], steps[:, 0]), lengths.cumsum(), lengths * rate)

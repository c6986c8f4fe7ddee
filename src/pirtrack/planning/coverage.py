"""Which part of the floor each sensor sees."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely

from pirtrack.errors import InputError
from pirtrack.site import Sensor, Site

CELL_M = 0.25
MAX_AREA_M2 = 20_000


def measured_floors(site: Site) -> dict[str, shapely.Polygon]:
    floors = {room.name: floor for room in site.rooms if (floor := site.floor(room.name))}
    if not floors:
        raise InputError(f"site {site.name!r}: no room has an outline, and a plan needs measurements")
    if (area := sum(floor.envelope.area for floor in floors.values())) > MAX_AREA_M2:
        raise InputError(
            f"site {site.name!r}: has {area:.0f} square metres, and a plan may have {MAX_AREA_M2}; "
            "give lengths in metres, or plan one storey at a time"
        )
    return floors


def grid(floor: shapely.Polygon, cell: float = CELL_M) -> np.ndarray:
    """The centres of the cells on this floor. Axes: (cell, x or y)."""
    low, high = np.reshape(floor.bounds, (2, 2)) / cell
    x, y = np.meshgrid(*(np.arange(np.floor(first), last) + 0.5 for first, last in zip(low, high, strict=True)))
    points = cell * np.c_[x.ravel(), y.ravel()]
    inside = points[shapely.contains_xy(floor, points)]
    return inside if len(inside) else shapely.get_coordinates(floor.point_on_surface())


def seen_area(site: Site, sensor: Sensor) -> shapely.Geometry:
    """Its view, less what walls hide."""
    floor = site.floor(sensor.room)
    return shapely.difference(shapely.intersection(sensor.view or floor, floor), site.shadow(sensor))


def motion_sensors(site: Site, room: str) -> list[Sensor]:
    return [sensor for sensor in site.sensors if sensor.room == room and sensor.sees_motion]


def watchers(site: Site, room: str, points: np.ndarray) -> np.ndarray:
    """How many sensors see each point of a room."""
    seen = (shapely.intersects_xy(seen_area(site, sensor), points) for sensor in motion_sensors(site, room))
    return sum(seen, np.zeros(len(points), int))


def coverage(site: Site) -> dict[str, Any]:
    """Fit for JSON: `cell`, their size, and `cells`, each [x, y, how many sensors see it]."""
    cells = []
    for room, floor in measured_floors(site).items():
        points = grid(floor)
        cells += [[*xy, n] for xy, n in zip(points.tolist(), watchers(site, room, points).tolist(), strict=True)]
    return {"cell": CELL_M, "cells": cells}

"""A plan as a picture: coverage and expected error on the floor plan."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize

from pirtrack.planning.coverage import measured_floors, seen_area
from pirtrack.plotting.canvas import COLOURS, picture
from pirtrack.plotting.tracks import draw_site
from pirtrack.site import Site

MOST_LABELLED = 16
WORST_SHOWN_M = 2
"""One scale for all plans, so that two can be compared by eye."""
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def plot_plan(site: Site, assessment: dict[str, Any], path: str | Path) -> None:
    """`assessment` is what `assess` gave for the site."""
    cells = np.array(assessment["cells"], float)
    squares, seen_by, errors = cells[:, None, :2] + assessment["cell"] * _SQUARE, cells[:, 2], cells[:, 3]
    left, bottom, right, top = shapely.total_bounds([*measured_floors(site).values()])
    most, people = max(int(seen_by.max()), 2), assessment["people"]
    shades = ListedColormap(["#f6d9d5", *colormaps["Blues"](np.linspace(0.12, 0.6, most))])
    scales = (
        (
            f"{site.name}: coverage",
            "sensors that see the spot",
            seen_by,
            shades,
            BoundaryNorm(np.arange(most + 2) - 0.5, most + 1),
        ),
        (
            f"Expected error with {f'1 to {people} people' if people > 1 else '1 person'} (simulated)",
            f"metres, up to {WORST_SHOWN_M} or more",
            errors,
            colormaps["YlOrRd"],
            Normalize(0, WORST_SHOWN_M, clip=True),
        ),
    )
    with picture(path, 11, float(np.clip(5 * (top - bottom) / (right - left), 1.5, 8)) + 1.3) as figure:
        panels = figure.subplots(1, 2)
        for axes, (title, unit, values, colours, norm) in zip(panels, scales, strict=True):
            draw_site(axes, site)
            for room in axes.patches:
                room.set_fill(False)
            tiles = PolyCollection(squares, array=values, cmap=colours, norm=norm, antialiased=False, zorder=-1)
            axes.add_collection(tiles)
            ticks = range(0, most + 1, 1 + most // 12) if values is seen_by else None
            figure.colorbar(tiles, ax=axes, location="bottom", shrink=0.7, aspect=35, label=unit, ticks=ticks)
            axes.set(title=title, xlabel="")
        _draw_views(panels[0], site)


def _draw_views(axes: Axes, site: Site) -> None:
    sensors = [sensor for sensor in site.sensors if sensor.kind == "analog"]
    for number, sensor in enumerate(sensors if len(sensors) <= MOST_LABELLED else ()):
        assert sensor.position is not None
        colour, place = COLOURS[number % len(COLOURS)], sensor.position[:2]
        inset = shapely.buffer(seen_area(site, sensor), -0.02 * (1 + number % 4))  # shared edges show side by side
        for part in shapely.get_parts(inset) if not inset.is_empty else ():
            axes.plot(*part.exterior.xy, color=colour, linewidth=1.2, zorder=2)
        step = (0.0, 0.0)
        if sensor.heading is not None:
            step = 0.6 * np.cos(np.radians(sensor.heading)), 0.6 * np.sin(np.radians(sensor.heading))
            axes.arrow(*place, *step, color=colour, width=0.02, head_width=0.13, zorder=3)
        away = np.subtract(shapely.get_coordinates(seen_area(site, sensor).centroid)[0], place) + 0.05
        offset = tuple(14 * away / np.linalg.norm(away))
        axes.annotate(
            sensor.id,
            tuple(np.add(place, 1.2 * np.array(step))),
            xytext=offset,
            textcoords="offset points",
            ha="center",
            va="center",
            color=colour,
            weight="bold",
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
            zorder=6,
        )

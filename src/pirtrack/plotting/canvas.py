"""Pictures in one style, written whole or not at all."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.clock import DAY, Clock

if TYPE_CHECKING:  # matplotlib is slow to load, and is loaded only once there is something to draw
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7f5aa2", "#8c6d31")
INK, FAINT = "#3c4350", "#e6e8ec"


def check_picture_path(path: str | Path) -> None:
    """Fail before long work, and not after it."""
    if Path(path).suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .png, .svg, .pdf or .jpg")
    if not Path(path).parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")


@contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches. Draw it and save it within the block."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rc("text", parse_math=False)  # a $ in a user's name is a dollar
        matplotlib.rc("svg", hashsalt="pirtrack")  # the same picture gives the same bytes
        matplotlib.rc("font", size=9)
        matplotlib.rc("axes", edgecolor=INK, titlelocation="left", axisbelow=True, prop_cycle=cycler(color=COLOURS))
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("legend", frameon=False)
        yield Figure(figsize=(width, height), dpi=130, layout="constrained")


@contextmanager
def picture(path: str | Path, width: float, height: float) -> Iterator[Figure]:
    """A styled figure that is saved when the block ends."""
    check_picture_path(path)
    with styled_figure(width, height) as figure:
        yield figure
        with replacing(path) as draft:
            figure.savefig(draft, format=Path(path).suffix[1:].lower())


def thinning_step(seconds: float, points: int) -> float:
    """A power of two, so that what was thinned before falls into whole steps when it is thinned again."""
    return 2.0 ** math.ceil(math.log2(max(seconds / points, 1e-6)))


def time_axis(axes: Axes, clock: Clock, start: float, end: float) -> float:
    """Label the x axis as the recording writes its times. Returns the seconds in one unit of the axis."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    unit = DAY if clock.dated else 1
    axes.set_xlim(*np.array([start, max(end, start + 1)]) / unit)
    if clock.dated:
        locator = AutoDateLocator(tz=clock.zone, minticks=3)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=clock.zone))
    else:
        axes.set_xlabel("seconds")
    return unit

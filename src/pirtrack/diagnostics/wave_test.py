"""The guided wave test: first nobody moves, then someone does, and each channel is graded."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pirtrack.diagnostics.quality import Quality, judge
from pirtrack.formats.merging import divided
from pirtrack.readings import Readings, Signal

MOVING_S = 15.0


class Step(NamedTuple):
    instruction: str
    seconds: float


def steps(moving_s: float = MOVING_S) -> list[Step]:
    """The first only lets the amplifiers settle."""
    return [
        Step("Get out of the sensors' view, or sit down.", moving_s / 2),
        Step("Keep quite still.", moving_s / 2),
        Step("Now walk about and wave an arm, in view of each sensor in turn, about 2 m away.", moving_s),
    ]


def grade_channels(
    signals: Mapping[str, Signal], start: float, full_scales: Mapping[str, float], moving_s: float = MOVING_S
) -> dict[str, Quality]:
    """For a test whose first step began at `start`."""
    settling, still, moving = (step.seconds for step in steps(moving_s))
    _, later = divided(Readings(signals), start + settling)
    resting, later = divided(later, start + settling + still)
    moved, _ = divided(later, start + settling + still + moving)
    return {id: judge(id, moved.signals, resting.signals[id], full_scales.get(id)) for id in signals}

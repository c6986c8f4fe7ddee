"""Each module with a `run(quick)` is one benchmark. They write the tables of docs/figures.md."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
"""Recordings that may not be passed on. Benchmarks that need them say so and skip where they are absent."""


class Figure(NamedTuple):
    """With a `column`, it is a cell of the manual's table, in the row `name`. Without, it is only printed."""

    name: str
    value: float | str
    unit: str = ""
    """With "%", the value is a share from 0 to 1."""
    column: str = ""

    @property
    def text(self) -> str:
        if isinstance(self.value, str):
            number = self.value
        elif self.unit == "%":
            return f"{self.value:.1%}" if 0 < min(self.value, 1 - self.value) < 0.02 else f"{self.value:.0%}"
        else:
            number = (
                f"{self.value:,.0f}" if isinstance(self.value, int) or abs(self.value) >= 10 else f"{self.value:.2f}"
            )
        return f"{number} {self.unit}".strip()


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)

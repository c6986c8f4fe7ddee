"""The benchmark's figures, and their table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import stdtrit

from pirtrack.benchmarking.cases import Measure, Task

if TYPE_CHECKING:
    from pandas import DataFrame

VERSION = 1


class Estimate(NamedTuple):
    task: str
    data: str
    measure: str
    method: str
    mean: float
    margin: float
    """Half the width of the mean's 95% interval, by Student's t over the cases. NaN for a single case."""
    cases: int
    text: str

    @classmethod
    def of(cls, task: Task, measure: Measure, method: str, values: np.ndarray) -> Estimate:
        """`values` is (case, setting). A method with several settings gets its best, chosen with hindsight."""
        means, cases = values.mean(axis=0), len(values)
        best = values[:, means.argmax() if measure.more_is_better else means.argmin()]
        margin = stdtrit(cases - 1, 0.975) * best.std(ddof=1) / cases**0.5 if cases > 1 else np.nan
        text = f"{best.mean():{measure.form}}" + f" ± {margin:{measure.form}}".removesuffix("%") * (cases > 1)
        data = "real" if task.real else "simulated"
        return cls(task.name, data, measure.name, method, float(best.mean()), float(margin), cases, text)


class Results(NamedTuple):
    estimates: Sequence[Estimate]
    methods: Sequence[str]
    fingerprint: str
    """Of the readings of every case."""

    def table(self) -> DataFrame:
        """A row for each task, measure and method."""
        import pandas as pd

        return pd.DataFrame(self.estimates).drop(columns="text")

    def __str__(self) -> str:
        """As Markdown."""
        methods = [method for method in self.methods if any(estimate.method == method for estimate in self.estimates)]
        cells: dict[tuple[str, ...], dict[str, str]] = {}
        for task, data, measure, method, _, _, cases, text in self.estimates:
            cells.setdefault((task, data, str(cases), measure), {})[method] = text
        rows = [["Task", "Data", "Cases", "Measure", *methods]]
        rows += [[*row, *(texts.get(method, "") for method in methods)] for row, texts in cells.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
        return "\n".join([*lines, "", *self._notes()])

    def _notes(self) -> Iterator[str]:
        yield f"Benchmark version {VERSION}, inputs {self.fingerprint}. Means over the cases, ± their 95% intervals."
        yield "Each simple rule has its best setting for that row, chosen with hindsight."
        if any(estimate.data == "simulated" for estimate in self.estimates):
            yield "pirtrack was trained and tuned on the same simulators, with other seeds, which flatters it there."
        if credits := [e.task.upper() for e in self.estimates if e.data == "real" and e.method == self.methods[0]]:
            yield f"Real data and labels are by the makers of {' and '.join(credits)}. They guided pirtrack's design."

"""Running the benchmark."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pirtrack.benchmarking import outside
from pirtrack.benchmarking.cases import Case, Task
from pirtrack.benchmarking.methods import built_in
from pirtrack.benchmarking.real import casas_task, sphere_task
from pirtrack.benchmarking.results import Estimate, Results
from pirtrack.benchmarking.simulated import simulated_tasks
from pirtrack.errors import InputError
from pirtrack.parallel import THIS_PROCESS, Workers
from pirtrack.progress import Progress, unwatched

QUICK_CASES = 2
YOURS = "yours"


class _Options(NamedTuple):
    method: Callable[[outside.CaseInput], Any] | None
    answers: Path | None
    export: Path | None
    quick: bool


def benchmark(
    method: Callable[[outside.CaseInput], Any] | None = None,
    *,
    tasks: Iterable[str] = (),
    casas: str | Path | None = None,
    sphere: str | Path | None = None,
    answers: str | Path | None = None,
    export: str | Path | None = None,
    quick: bool = False,
    workers: Workers = THIS_PROCESS,
    progress: Progress = unwatched,
) -> Results:
    """Score every method on the tasks whose names fit these wildcards, or on all.

    `export` is a folder for the cases as files, and `answers` one in which another program has added its own.
    """
    if method and answers:
        raise InputError("give your method as a function or as files, not both")
    every = [read(Path(folder)) for read, folder in ((casas_task, casas), (sphere_task, sphere)) if folder]
    every += simulated_tasks()
    patterns = [tasks] if isinstance(tasks, str) else list(tasks) or ["*"]
    for pattern in patterns:
        if not any(fnmatchcase(task.name, pattern) for task in every):
            raise InputError(f"there is no task {pattern!r}; there are {', '.join(task.name for task in every)}")
    chosen = [task for task in every if any(fnmatchcase(task.name, pattern) for pattern in patterns)]
    if answers and not any(any(Path(answers).glob(f"*/*/{name}.csv")) for name in ("tracks", "names")):
        raise InputError(f"{answers}: has no TASK/CASE/tracks.csv or names.csv, beside the cases that were exported")
    options = _Options(method, Path(answers) if answers else None, Path(export) if export else None, quick)
    estimates, digests = zip(*workers.map(partial(_run, options), chosen, progress), strict=True)
    fingerprint = hashlib.sha256(b"".join(digests)).hexdigest()[:8]
    return Results([estimate for own in estimates for estimate in own], [*built_in(), YOURS], fingerprint)


def _run(options: _Options, task: Task) -> tuple[list[Estimate], bytes]:
    methods, digest, number = built_in(), hashlib.sha256(), 0
    values: dict[str, list[list[list[float]]]] = defaultdict(list)  # by method: (case, setting, measure)
    for number, case in enumerate(islice(task.cases(), QUICK_CASES if options.quick else None), 1):
        digest.update(_content(case))
        if options.export:
            outside.export(case, options.export / task.name / str(number))
        answers = {name: method(case) for name, method in methods.items()}
        if options.method:
            answers[YOURS] = outside.ask(options.method, task.name, case)
        elif options.answers:
            answers[YOURS] = outside.read_answer(case, options.answers / task.name / str(number))
        for name, settings in answers.items():
            if scored := [[measure.of(case, answer) for measure in task.measures] for answer in settings]:
                values[name].append(scored)
    if 0 < (answered := len(values.get(YOURS, ()))) < number:
        raise InputError(f"your method answers {answered} of the {number} cases of {task.name}; it needs all, or none")
    estimates = [
        Estimate.of(task, measure, name, np.array(scored)[..., index])
        for index, measure in enumerate(task.measures)
        for name, scored in values.items()
    ]
    return estimates, digest.digest()


def _content(case: Case) -> bytes:
    samples = [signal.values for signal in case.readings.signals.values()]
    return np.concatenate([[round(event.time, 1) for event in case.readings.events], *samples]).astype("<f8").tobytes()

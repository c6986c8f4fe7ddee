"""The methods that the benchmark brings. Each gives a case's answers, one for each setting, or none."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec

from pirtrack.benchmarking import rules
from pirtrack.benchmarking.cases import Answer, Case, NamedWalk
from pirtrack.errors import InputWarning
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.recogniser import Identifier, Recogniser
from pirtrack.papers.mlpce.method import Mlpce
from pirtrack.papers.pirils.method import PirilsModel
from pirtrack.signal.walks import find_walks
from pirtrack.tracking.tracker import Tracker

Method = Callable[[Case], Iterable[Answer]]


def _named(case: Case, learn: Callable[[Gallery], Identifier]) -> Answer:
    method = learn(Gallery({name: list(find_walks([readings])) for name, readings in case.enrolled.items()}))
    walks = find_walks([case.readings])
    return Answer(walks=[NamedWalk(walk.start, walk.end, method.identify(walk).name) for walk in walks])


def ours(case: Case) -> Iterator[Answer]:
    """As shipped, with no use of the training walks."""
    if case.enrolled:
        yield _named(case, Recogniser)
    else:
        yield Answer.of_frames(case, list(Tracker(case.site, case.people).track([case.readings])))


def mlpce(case: Case) -> Iterator[Answer]:
    if case.enrolled:
        yield _named(case, Mlpce)


class Pirils:
    """For one task, whose cases share their training walks."""

    def __init__(self) -> None:
        self._model: PirilsModel | None = None

    def __call__(self, case: Case) -> Iterator[Answer]:
        if case.training and not find_spec("torch"):
            warnings.warn("PIRILS is left out: fitting it needs the [train] extra", InputWarning, stacklevel=2)
        elif case.training:
            from pirtrack.papers.pirils.fitting import fit_pirils

            self._model = self._model or PirilsModel(fit_pirils(case.site, case.training))
            yield Answer.of_frames(case, list(Tracker(case.site, case.people, self._model).track([case.readings])))


def _where(applies: Callable[[Case], bool], rule: Method) -> Method:
    return lambda case: rule(case) if applies(case) else ()


def built_in() -> dict[str, Method]:
    """For one task, in the order of the table's columns."""
    return {
        "pirtrack": ours,
        "PIRILS": Pirils(),
        "MLPCE": mlpce,
        "timer": _where(lambda case: bool(case.truth) and not case.people, rules.timer),
        "last room": _where(lambda case: len(case.site.rooms) > 1, rules.last_room),
        "latch": _where(lambda case: len(case.site.rooms) > 1, rules.latch),
        "loudest": _where(lambda case: bool(case.people), rules.loudest),
    }

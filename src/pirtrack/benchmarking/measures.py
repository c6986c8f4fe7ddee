"""How an answer to one case is scored."""

from __future__ import annotations

import numpy as np

from pirtrack.benchmarking.cases import Answer, Case, Measure
from pirtrack.evaluation.scores import score
from pirtrack.walk import STRANGER

MISSING_M = 2.0


def _position_error(case: Case, answer: Answer) -> float:
    """GOSPA for each person: a missing or surplus track costs MISSING_M, and no pair more than twice that."""
    truth = [frame for frame in case.truth if frame.time >= case.times[0]]
    return score(truth, answer.frames, 2 * MISSING_M).gospa / len(truth[0].people)


def _room_error(case: Case, answer: Answer) -> float:
    """The time for which a room is wrongly occupied or empty, for each unit of time that one truly is occupied."""
    occupied = case.true_rooms > 0
    return float(np.count_nonzero(occupied != (answer.rooms > 0)) / (np.count_nonzero(occupied) or 1))


def _right_count(case: Case, answer: Answer) -> float:
    return float(np.mean(answer.people == case.true_people))


def _only_the_right_room(case: Case, answer: Answer) -> float:
    """Further rooms count as wrong, so that no method gains by guessing several."""
    return float(np.mean(((case.true_rooms > 0) == (answer.rooms > 0)).all(axis=1)))


def _named_rightly(case: Case, answer: Answer, strangers: bool) -> float:
    """A walk must be reported once, under the right name."""
    right = [
        [found.name for found in answer.walks if start <= (found.start + found.end) / 2 <= end] == [name]
        for start, end, name in case.walks
        if (name == STRANGER) == strangers
    ]
    return float(np.mean(right))


POSITION_ERROR = Measure("position error (m)", _position_error, ".2f", False)
ROOM_ERROR = Measure("room error", _room_error, ".2f", False)
RIGHT_COUNT = Measure("right count", _right_count, ".0%", True)
RIGHT_ROOM = Measure("the right room, and no other", _only_the_right_room, ".0%", True)
NAMED = Measure("named rightly", lambda case, answer: _named_rightly(case, answer, False), ".0%", True)
REJECTED = Measure("strangers rejected", lambda case, answer: _named_rightly(case, answer, True), ".0%", True)

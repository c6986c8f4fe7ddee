import numpy as np
import pytest
from scipy.linalg import expm

from benchmarks._sites import house
from pirtrack.tracking.association.name_moves import QUIET, Moves


@pytest.fixture(scope="module")
def moves():
    return Moves(house())


def after(moves, seconds, chances, doubts=0.0, liking=1.0):
    shape = len(moves.place), 2
    chances = np.broadcast_to(chances[:, None, None], (*shape, 1))
    return moves.after(seconds, chances, np.zeros(shape) + doubts, np.ones(shape) * liking)[..., 0]


def test_steps_agree_with_the_exact_chain(moves):
    states, doubts = np.eye(len(moves.place)), moves.noticed * (moves.place % 2)
    rates = np.array([after(moves, 1e-5, state, doubts[:, None])[:, 0] - state for state in states]) / 1e-5
    chances = start = states[moves.manners[QUIET, 0]]
    for _ in range(15):
        chances = after(moves, 4, chances, doubts[:, None])[:, 0]
    assert chances == pytest.approx(start @ expm(60 * rates), abs=2e-3)


def test_a_liking_changes_where_people_go_and_loses_nobody(moves):
    room, liking = moves.index["bed1"], np.ones((len(moves.place), 2))
    liking[moves.place == room, 0] = 10
    chances = after(moves, 3, np.eye(len(moves.place))[moves.index["hall"]], liking=liking)
    fond, other = chances[moves.place == room].sum(axis=0)
    assert fond > 2 * other > 0 and chances.sum(axis=0) == pytest.approx(1, abs=0.01)

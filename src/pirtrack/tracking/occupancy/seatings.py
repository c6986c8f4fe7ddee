"""Every way to seat a few people in a section. The network's exact filter keeps the chance of each.

The places are the rooms; then `out`, for residents who will be back; and last `nobody`, for people to spare.
"""

from __future__ import annotations

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

MOST_PEOPLE = 4


class Seatings(NamedTuple):
    joined: np.ndarray  # (place x seating of one fewer): the seating with one more in that place
    parted: np.ndarray  # (person x seating): where `joined` has it by this person's place; past the end if repeated
    at_least: np.ndarray  # (seating, group x k): more than k are in each room, out, inside, and inside or out


def listed(rooms: int) -> list[tuple[int, ...]]:
    """Each seating as its people's places, in order. Large sections seat one fewer, which keeps a step cheap."""
    return list(combinations_with_replacement(range(rooms + 2), MOST_PEOPLE - (rooms > 12)))


@cache
def seatings(rooms: int) -> Seatings:
    index = {seating: number for number, seating in enumerate(listed(rooms))}
    people, places = np.array(list(index)), range(rooms + 2)
    fewer = {seating: number for number, seating in enumerate(dict.fromkeys(seating[1:] for seating in index))}
    joined = [index[tuple(sorted((place, *rest)))] for place in places for rest in fewer]
    parted = [
        len(joined) if seating[k] in seating[:k] else seating[k] * len(fewer) + fewer[seating[:k] + seating[k + 1 :]]
        for k in range(people.shape[1])
        for seating in index
    ]
    counts = (people[..., None] == places).sum(axis=1)
    groups = np.c_[counts[:, :-1], counts[:, :-2].sum(axis=1), counts[:, :-1].sum(axis=1)]
    at_least = (groups[..., None] > range(MOST_PEOPLE)).reshape(len(index), -1)
    return Seatings(np.array(joined), np.array(parted), at_least.astype(np.float32))

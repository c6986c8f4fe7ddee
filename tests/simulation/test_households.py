from itertools import pairwise

import numpy as np
import pytest

from benchmarks._sites import building, house
from pirtrack import InputError, Tracker, load_site
from pirtrack.benchmarking.cases import Answer, Case
from pirtrack.benchmarking.measures import ROOM_ERROR
from pirtrack.benchmarking.rules import last_room, latch, timer
from pirtrack.simulation.households.cast import Life
from pirtrack.simulation.households.chance import Chance
from pirtrack.simulation.households.household import MONDAY, Household
from pirtrack.simulation.households.plans import random_life, random_site


@pytest.mark.parametrize("seed", range(12))
def test_any_plan_gives_ordered_events_and_one_truth(seed):
    chance, rooms = Chance(seed), 1 + 2 * seed
    life = random_life(chance, rooms)
    household = Household(random_site(chance, rooms, life), 0.6, seed, life)
    assert all(earlier.time <= later.time for earlier, later in pairwise(household.events))
    times = MONDAY + np.arange(0.5, household.seconds, 97)
    case = Case(household.site, household.readings(), list(household.truth()), times)
    assert np.mean(case.true_rooms == household.counts(times)) > 0.999


def test_the_seed_decides_the_days():
    same, again, other = (Household(house(), 1, seed).events for seed in (1, 1, 2))
    assert same == again != other


def test_people_pass_only_through_doors():
    site = house()
    doors = {frozenset(door.joins) for door in site.doors}
    truth = Household(site, 2, life=Life(1, visits_a_day=0)).truth()
    path = [frame.people[0].room if frame.people else "outside" for frame in truth]
    assert len(path) > 100 and {frozenset(step) for step in pairwise(path) if step[0] != step[1]} <= doors


def test_too_much_is_refused():
    with pytest.raises(InputError, match="limit"):
        Household(house(), 366, life=Life(100))
    with pytest.raises(InputError, match="no on/off sensor"):
        Household.of(load_site("ceiling"), 1, 0, None)


def judged(household):
    times = MONDAY + np.arange(0, household.seconds, 30.0)
    case = Case(household.site, household.readings(), list(household.truth()), times)
    return case, Answer.of_frames(case, list(Tracker(case.site).track([case.readings])))


def test_the_tracker_makes_fewer_errors_than_the_best_rule_and_its_probabilities_are_true():
    errors, chances = [], []
    for seed in range(6):
        case, ours = judged(Household(load_site("home"), 2, seed))
        best = min(ROOM_ERROR.of(case, answer) for rule in (timer, last_room, latch) for answer in rule(case))
        errors.append((ROOM_ERROR.of(case, ours), best))
        shown = np.searchsorted([frame.time for frame in ours.frames], case.times, "right") - 1
        said = np.array([[room.probability for room in frame.rooms] for frame in ours.frames])[shown]
        chances.append(np.stack([said.ravel(), case.true_rooms.ravel() > 0]))
    assert np.divide(*np.mean(errors, axis=0)) < 0.65
    said, true = np.hstack(chances)
    for low, high in pairwise([0, 0.1, 0.5, 0.9, 1.01]):
        assert np.mean((said - true)[(low <= said) & (said < high)]) == pytest.approx(0, abs=0.15)


def test_the_rooms_in_use_are_found_in_a_building_of_several_wings():
    case, ours = judged(Household(building(8), 0.7, 2, Life(24, visits_a_day=3, workplace=True)))
    busy = case.true_people > 10
    assert np.mean((ours.rooms > 0)[busy][case.true_rooms[busy] > 0]) > 0.6
    assert np.mean((ours.rooms > 0)[busy][case.true_rooms[busy] == 0]) < 0.08

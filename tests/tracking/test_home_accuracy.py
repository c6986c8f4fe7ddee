"""Floors a little under the figures in the docs, so that they cannot slide unseen."""

import pytest

from benchmarks import real_homes
from benchmarks._households import DAY_S, Household, building, house
from pirtrack.evaluation.scores import score


def test_casas(shared_data):
    assert real_homes.casas(shared_data / "real/casas", real_homes.tracker) > 0.805


def test_sphere(shared_data):
    assert real_homes.real_tasks().table().set_index(["task", "method"])["mean"]["sphere", "pirtrack"] > 0.85


@pytest.mark.parametrize(("people", "hold", "count", "room"), [(1, 5, 0.95, 0.95), (1, 60, 0.9, 0.9), (3, 5, 0.7, 0.8)])
def test_a_simulated_household(people, hold, count, room):
    site = house(contact=True)
    household = Household(site, people, DAY_S, hold, seed=people)
    scores = score(household.truth(), real_homes.tracker(site, household.events()))
    assert scores.count_accuracy > count and scores.room_accuracy > room


def test_nearly_everyone_in_a_large_building_is_found():
    site = building(100)
    household = Household(site, 50, 300)
    found = real_homes.tracker(site, household.events())
    assert abs(len(found[-1].people) - len(household.truth()[-1].people)) <= 5
    assert score(household.truth(), found).room_accuracy > 0.75


def test_ghosts_do_not_add_up_in_a_busy_building():
    site = building(60)
    household = Household(site, 30, 3600)
    found, truth = real_homes.tracker(site, household.events()), household.truth()
    surplus = [len(real_homes.frame_at(found, frame.time).people) - len(frame.people) for frame in truth[-40:]]
    assert abs(sum(surplus) / len(surplus)) < 6
    assert score(truth, found).room_accuracy > 0.8

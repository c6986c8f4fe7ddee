"""Accuracy is held on simulated rooms; the bounds leave a margin over what the shipped network reaches."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pirtrack import Readings, Signal, Site, Tracker, load_site
from pirtrack.evaluation.scores import score
from pirtrack.formats.merging import divided
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.habits import AWAY
from pirtrack.simulation.world import World
from pirtrack.tracking.perception.network import weights_folder

CEILING = load_site("ceiling")


@cache
def walked(example, people, seconds=120):
    return World(load_site(example), people).populate(people).advance(seconds)


def track(site, readings, people=None):
    return list(Tracker(site, people).track([readings]))


def count_at(frames, time):
    return len([frame for frame in frames if frame.time <= time][-1].people)


def quiet(start, seconds):
    """Nothing but noise: what someone who keeps quite still gives."""
    return World(CEILING, 0, start=start, rate=10).advance(seconds)[0]


def settling(site=CEILING):
    """Someone comes in, walks about and stops, and stays for a minute and a half."""
    world = World(site, 0)
    walker = world.add_person(start=AWAY)
    walker.wait(10)
    for x, y in ((2.6, 2.6), (0.6, 2.7), (2.6, 0.7), (0.8, 2.5)):
        walker.go_to(Spot("room", x, y))
    return world, walker


@pytest.mark.parametrize(
    ("example", "people", "bound"), [("ceiling", 1, 0.3), ("ceiling", 2, 0.55), ("wall", 1, 0.55), ("wall", 2, 1.0)]
)
def test_walkers_are_located(example, people, bound):
    readings, truth = walked(example, people)
    frames = track(load_site(example), readings, people)
    assert score(truth, frames).mean_error < bound
    assert {tuple(person.track for person in frame.people) for frame in frames} == {tuple(range(1, people + 1))}
    assert np.diff([frame.time for frame in frames]) == pytest.approx(0.2)


def test_the_order_and_polarity_of_sensors_hardly_matter():
    readings, truth = walked("ceiling", 1)
    flipped = Readings({name: Signal(times, 1023 - values) for name, (times, values) in readings.signals.items()})
    reordered = Site(rooms=CEILING.rooms, doors=CEILING.doors, sensors=CEILING.sensors[::-1])
    errors = [score(truth, track(*case, 1)).mean_error for case in ((CEILING, readings), (reordered, flipped))]
    assert errors[1] == pytest.approx(errors[0], abs=0.03)


@settings(max_examples=8)
@given(st.lists(st.floats(0, 20), max_size=8))
def test_chunks_change_no_frame_and_no_frame_waits_over_half_a_second(cuts):
    rest, _ = walked("ceiling", 2, 20)
    whole, tracker, frames = track(CEILING, rest), Tracker(CEILING), []
    for cut in sorted(cuts):
        early, rest = divided(rest, cut)
        frames += tracker.update(early)
        assert all(frame.time > early.end - 0.5 for frame in whole[len(frames) :])
    assert frames + tracker.update(rest) + tracker.finish() == whole


def test_visitors_are_counted():
    readings, truth = World(CEILING, 1).populate(2, visits=True).advance(600)
    scores = score(truth, track(CEILING, readings))
    assert scores.count_accuracy > 0.6
    assert scores.occupancy_accuracy > 0.9


@pytest.mark.parametrize("example", ["ceiling", "wall"])
def test_an_empty_room_has_no_ghosts(example):
    frames = track(load_site(example), World(load_site(example), 4).advance(300)[0])
    assert frames and not any(frame.people for frame in frames)


def test_someone_who_keeps_still_is_kept_but_not_for_ever():
    world, _ = settling()
    tracker = Tracker(CEILING)
    frames = tracker.update(world.advance(120)[0]) + tracker.update(quiet(120, 7500))
    (person,) = next(frame for frame in frames if frame.time == 3600).people
    assert np.hypot(person.x - 0.8, person.y - 2.5) < 0.8
    assert count_at(frames, 7600) == 0


@pytest.mark.parametrize(("leaves", "least_right"), [(True, 6), (False, 8)])
def test_a_room_empties_through_its_doors_alone(leaves, least_right):
    """Whoever stays does not even sway, and so gives no signal at all."""
    right = 0
    for seed in range(8):
        world = World(CEILING, seed, rate=25)
        walker = world.add_person(start=AWAY)
        walker.body = replace(walker.body, sway=walker.body.sway * [0, 1, 1])
        walker.wait(10)
        for goal in [*(world.random_spot() for _ in range(5)), AWAY if leaves else Spot("room", 0.8, 2.5)]:
            walker.go_to(goal)
        end = walker.time + 120
        right += count_at(track(CEILING, world.advance(end)[0]), end) == (not leaves)
    assert right >= least_right


def test_a_restart_keeps_people_where_they_were_and_they_keep_their_tracks():
    world, walker = settling()
    before = Tracker(CEILING)
    last = before.update(world.advance(40)[0])[-1]
    after = Tracker(CEILING)
    after.restore(json.loads(json.dumps(before.state())))
    assert after.update(world.advance(2)[0])[0].people == last.people
    walker.go_to(Spot("room", 2.6, 0.7))
    (person,) = after.update(world.advance(10)[0])[-1].people
    assert person.track == last.people[0].track and person.x > 1.8


def test_a_correction_holds():
    world, _ = settling()
    tracker = Tracker(CEILING)
    tracker.update(world.advance(40)[0])
    for start, count in ((40, 2), (100, 0)):
        tracker.correct("room", count)
        assert {len(frame.people) for frame in tracker.update(quiet(start, 60))} == {count}


def test_a_room_whose_sensors_fall_silent_empties_after_ten_minutes():
    tracker = Tracker(CEILING)
    frames = tracker.update(walked("ceiling", 1, 20)[0]) + tracker.update(Readings(until=1e7))
    assert (count_at(frames, 500) > 0, count_at(frames, 700), len(frames) < 3200) == (True, 0, True)


def test_motion_that_stays_in_an_ignored_zone_is_nobody():
    world = World(CEILING, 0)
    walker = world.add_person(start=Spot("room", 0.5, 2.8))
    for x, y in np.random.default_rng(0).uniform((0.3, 1.8), (1.5, 3), (60, 2)):
        walker.go_to(Spot("room", x, y), 0.7)
    readings, _ = world.advance(40)
    corner = {"name": "fan", "use": "ignore", "outline": [(0, 1.5), (1.8, 1.5), (1.8, 3.33), (0, 3.33)]}
    ignoring = Site(rooms=CEILING.rooms, doors=CEILING.doors, sensors=CEILING.sensors, zones=[corner])
    assert (count_at(track(CEILING, readings), 35) > 0, count_at(track(ignoring, readings), 35)) == (True, 0)


def test_the_shipped_network_is_small():
    assert 0 < sum(path.stat().st_size for path in weights_folder().iterdir()) < 2_000_000

"""Accuracy is held on simulated rooms, within about a fifth of what the shipped networks reach."""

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
from pirtrack.simulation.habits import AWAY, wandering
from pirtrack.simulation.world import World
from pirtrack.tracking.graphs import weights_file
from pirtrack.tracking.perception.room import AnalogRoom

CEILING = load_site("ceiling")


@cache
def walked(example, people, seconds=120):
    return World(load_site(example), people).populate(people).advance(seconds)


def track(site, readings, people=None):
    return list(Tracker(site, people).track([readings]))


def frame_at(frames, time):
    return [frame for frame in frames if frame.time <= time][-1]


def count_at(frames, time):
    return len(frame_at(frames, time).people)


def restarted(tracker):
    after = Tracker(tracker.site)
    after.restore(json.loads(json.dumps(tracker.state(), allow_nan=False)))
    return after


def quiet(start, seconds):
    """Nothing but noise: what someone who keeps quite still gives."""
    return World(CEILING, 0, start=start, rate=10).advance(seconds)[0]


def stopping(site=CEILING):
    """Someone comes in, walks about and stops."""
    world = World(site, 0)
    walker = world.add_person(start=AWAY)
    walker.wait(10)
    for x, y in ((2.6, 2.6), (0.6, 2.7), (2.6, 0.7), (0.8, 2.5)):
        walker.go_to(Spot("room", x, y))
    return world, walker


@pytest.mark.parametrize(
    ("example", "people", "bound"), [("ceiling", 1, 0.27), ("ceiling", 2, 0.54), ("wall", 1, 0.34), ("wall", 2, 0.96)]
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
    readings, truth = World(CEILING, 1, rate=25).populate(2, visits=True).advance(600)
    scores = score(truth, track(CEILING, readings))
    assert scores.count_accuracy > 0.8 and scores.occupancy_accuracy > 0.9


@pytest.mark.parametrize(("example", "least_right", "most_error"), [("ceiling", 0.68, 0.5), ("wall", 0.85, 0.55)])
def test_an_evening_is_counted_with_a_confidence_that_means_it(example, least_right, most_error):
    world = World(load_site(example), 100, rate=25).populate(3, evening=True)
    readings, truth = world.advance(2700)
    frames = track(world.site, readings)
    scores = score(truth, frames)
    assert len({len(frame.people) for frame in truth}) >= 3
    assert scores.count_accuracy > least_right and scores.mean_error < most_error
    lasting = np.diff([frame.time for frame in frames], append=2700)
    assert np.average([f.confidence for f in frames], weights=lasting) == pytest.approx(scores.count_accuracy, abs=0.15)
    for frame in frames:
        (room,) = frame.rooms
        assert room.count == len(frame.people) and room.occupied >= (room.count > 0)
        assert room.probability >= 0.4 if frame.people else room.probability == pytest.approx(1 - frame.confidence)


def test_a_sitter_keeps_seat_and_track_while_another_passes():
    world, sitter = stopping()
    sitter.sit(200, fidget_s=40)
    passer = world.add_person(start=AWAY)
    passer.wait(90)
    for goal in (Spot("room", 2.6, 1.0), Spot("room", 2.2, 2.6), Spot("room", 1.8, 0.8), AWAY):
        passer.go_to(goal)
    frames = track(CEILING, world.advance(180)[0])
    (before,), (after,) = frame_at(frames, 80).people, frame_at(frames, 170).people
    assert count_at(frames, 96) == 2
    assert before.track == after.track and np.hypot(after.x - 0.8, after.y - 2.5) < 0.5


def test_a_third_who_joins_two_sitters_is_counted():
    counted, site = 0, load_site("wall")
    for seed in range(6):
        world = World(site, seed, rate=25)
        for delay, x, y in ((1, 5.5, 5), (20, 2, 5.5), (40, 4.5, 3)):
            walker = world.add_person(start=AWAY)
            walker.wait(delay)
            walker.go_to(Spot("room", x, y))
            walker.sit(100)
        counted += count_at(track(site, world.advance(56)[0]), 55) == 3
    assert counted >= 4


@pytest.mark.parametrize(
    ("kind", "seconds", "least_right"), [("cat", 200, 0.8), ("fan", 60, 0.9), ("curtain", 60, 0.9)]
)
def test_what_is_nobody_is_rarely_a_person(kind, seconds, least_right):
    right = []
    for seed in range(5):
        world = World(CEILING, seed, rate=25)
        world.add_nuisance(kind)
        readings, truth = world.advance(seconds)
        right.append(score(truth, track(CEILING, readings)).occupancy_accuracy)
    assert np.mean(right) > least_right


def test_a_noisy_sensor_over_a_desk_does_not_flicker():
    fan = {"id": "s", "kind": "analog", "room": "room", "position": (0, 1.6, 1.2), "heading": 0}
    world, sitter = stopping(Site(rooms=CEILING.rooms, doors=CEILING.doors, sensors=[fan]))
    world.devices["s"].amplifier.pops = 0.008
    sitter.sit(600, fidget_s=30)
    occupied = [bool(frame.people) for frame in track(world.site, world.advance(400)[0])]
    assert occupied[-1] and np.diff(occupied).sum() <= 3


@pytest.mark.parametrize("example", ["ceiling", "wall"])
def test_an_empty_room_has_no_ghosts(example):
    frames = track(load_site(example), World(load_site(example), 4).advance(300)[0])
    assert not any(frame.people or frame.rooms[0].occupied for frame in frames)
    assert frames[0].confidence < 0.8 < frames[-1].confidence


@pytest.mark.parametrize(("use", "kept"), [("report", False), ("rest", True)])
def test_someone_who_never_stirs_is_given_up_unless_in_a_place_to_rest(use, kept):
    bed = {"name": "bed", "use": use, "outline": [(0, 1.8), (1.6, 1.8), (1.6, 3.33), (0, 3.33)]}
    tracker = Tracker(Site(rooms=CEILING.rooms, doors=CEILING.doors, sensors=CEILING.sensors, zones=[bed]))
    frames = tracker.update(stopping()[0].advance(40)[0]) + tracker.update(quiet(40, 3700))
    (person,) = frame_at(frames, 160).people
    assert np.hypot(person.x - 0.8, person.y - 2.5) < 0.5
    assert count_at(frames, 3700) == kept


@pytest.mark.parametrize(("leaves", "least_right"), [(True, 5), (False, 8)])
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
        end = walker.time + 60
        right += count_at(track(CEILING, world.advance(end)[0]), end) == (not leaves)
    assert right >= least_right


def test_a_restart_keeps_people_where_they_were_and_they_keep_their_tracks():
    world, walker = stopping()
    before = Tracker(CEILING)
    last = before.update(world.advance(40)[0])[-1]
    after = restarted(before)
    (first,) = after.update(world.advance(0.02)[0])
    assert first.people == last.people and first.confidence == pytest.approx(last.confidence, abs=0.01)
    walker.go_to(Spot("room", 2.6, 0.7))
    (person,) = after.update(world.advance(10)[0])[-1].people
    assert person.track == last.people[0].track and person.x > 1.8


@pytest.mark.parametrize(("down_s", "count", "most_confidence"), [(300, 1, 0.8), (7 * 86400, 0, 0.66)])
def test_after_downtime_the_room_is_unsure(down_s, count, most_confidence):
    before = Tracker(CEILING)
    before.update(stopping()[0].advance(40)[0])
    (frame,) = restarted(before).update(Readings(until=40 + down_s))
    assert len(frame.people) == count and 0.5 < frame.confidence < most_confidence


def test_a_state_of_the_first_release_keeps_who_is_where():
    room = AnalogRoom(CEILING, "room")
    room.restore(
        {
            "last_number": 1,
            "tracks": [[1, 0.7565752267837524, 2.8306450843811035, 0.33748704195022583, 11.599999618530266]],
        }
    )
    (person,) = room.update(quiet(1e6, 20), 1e6 + 20)[-1].people
    assert person[:3] == pytest.approx((1, 0.76, 2.83), abs=0.01)


def test_a_correction_holds_over_a_restart_while_one_walks_and_one_gives_no_sign():
    world, tracker = World(CEILING, 2, rate=25), Tracker(CEILING)
    world.add_person(wandering(0.4, 10))
    tracker.update(world.advance(30)[0])
    tracker.correct("room", 2)
    frames = tracker.update(world.advance(60)[0])
    frames += restarted(tracker).update(world.advance(120)[0])
    assert {len(frame.people) for frame in frames} == {2}


@pytest.mark.parametrize("count", [0, 3, 12])
def test_a_correction_holds_in_a_quiet_room(count):
    tracker = Tracker(CEILING)
    tracker.update(stopping()[0].advance(40)[0])
    tracker.correct("room", count)
    assert {len(frame.people) for frame in tracker.update(quiet(40, 600))} == {count}


def test_someone_who_was_vouched_for_can_still_leave():
    world, walker = stopping(load_site("wall"))
    tracker = Tracker(world.site)
    tracker.update(world.advance(40)[0])
    tracker.correct("room", 1)
    walker.go_to(Spot("room", 4, 4))
    walker.go_to(AWAY)
    assert not tracker.update(world.advance(40)[0])[-1].people


def test_a_room_whose_sensors_fall_silent_empties_after_ten_minutes():
    tracker = Tracker(CEILING)
    frames = tracker.update(walked("ceiling", 1, 20)[0]) + tracker.update(Readings(until=1e7))
    assert (count_at(frames, 300) > 0, count_at(frames, 700), len(frames) < 3200) == (True, 0, True)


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
    folder = weights_file("pirtrack.tracking.perception", "step.onnx").parent
    assert 0 < sum(path.stat().st_size for path in folder.iterdir()) < 2_000_000

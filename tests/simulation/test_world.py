import numpy as np
import pytest
import shapely

from pirtrack import Site, load_site
from pirtrack.formats.merging import joined
from pirtrack.simulation.dice import Dice
from pirtrack.simulation.electronics import Comparator, Filter
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.habits import AWAY, visiting
from pirtrack.simulation.sight import Doorway, Furniture
from pirtrack.simulation.world import World
from pirtrack.site import Door

L_SHAPE = [(0, 0), (6, 0), (6, 2), (2, 2), (2, 6), (0, 6)]


def fan_site(outline, heading=90, position=(5, 0, 1)):
    fan = {"id": "s", "kind": "analog", "room": "r", "position": position, "heading": heading, "facets": 9}
    return Site.model_validate({"room": [{"name": "r", "outline": outline}], "sensor": [fan]})


def walk(site, start, goal, speed=1.0, seconds=8):
    world = World(site, 1)
    walker = world.add_person(start=Spot(site.rooms[0].name, *start))
    walker.bendiness = 0
    walker.go_to(Spot(site.rooms[0].name, *goal), speed)
    return world.sense(seconds).shares


def test_a_seed_gives_one_life_however_it_is_cut():
    whole, truth = World(load_site("flat"), 3).populate(2).advance(30)
    parts = list(World(load_site("flat"), 3).populate(2).run(30, stretch_s=1.7))
    cut = joined([readings for readings, _ in parts])
    assert all(np.abs(cut.signals[name].values - each.values).max() <= 1 for name, each in whole.signals.items())
    assert [event[1:] for event in cut.events] == [event[1:] for event in whole.events]
    assert len(whole.events) > 5
    assert [frame.time for _, frames in parts for frame in frames] == [frame.time for frame in truth]


def test_only_the_sensors_that_see_a_walker_respond():
    shares = walk(load_site("ceiling"), (0.3, 3.0), (0.6, 2.7), speed=0.5, seconds=3)
    assert np.ptp(shares["s1"]) > 5 * np.ptp(shares["s4"])


@pytest.mark.parametrize(("distance", "speed"), [(4, 0.8), (6, 0.8), (6, 1.4)])
def test_a_fan_is_crossed_at_one_cycle_for_each_facet(distance, speed):
    site = fan_site([(0, 0), (10, 0), (10, 8), (0, 8)])
    signal = walk(site, (3, distance), (7, distance), speed, seconds=4 / speed)["s"]
    spectrum = np.abs(np.fft.rfft((signal - signal.mean()) * np.hanning(len(signal)), 5000))
    assert spectrum.argmax() / 100 == pytest.approx(speed / distance / np.radians(10), rel=0.15)


def test_walls_hide_people_and_people_keep_inside_them():
    site = fan_site(L_SHAPE, heading=135, position=(6, 0.5, 1))
    assert np.ptp(walk(site, (0.5, 5), (1.5, 4.5))["s"]) < 0.2 * np.ptp(walk(site, (0.5, 1.5), (1, 2.8))["s"])
    _, truth = World(site, 2).populate(2).advance(120)
    points = shapely.points([person[1:3] for frame in truth for person in frame.people])
    assert shapely.distance(shapely.Polygon(L_SHAPE), points).max() < 0.15
    assert shapely.get_y(points).max() > 4 < shapely.get_x(points).max()


def test_an_element_forgets_a_step_of_warmth():
    response = Filter(50, [2.0], [0.2])(np.r_[0, np.ones(1000)])
    times = (np.arange(1000) + 0.5) / 50
    assert response[1:] == pytest.approx((np.exp(-times / 2) - np.exp(-times / 0.2)) / 0.9, abs=0.005)


def test_a_module_holds_and_is_then_blind():
    module = Comparator(Dice(np.random.default_rng(0)))
    module.hold_s, module.blind_s = 5, 2.5
    times = np.arange(30.0)
    assert module(times, np.isin(times, [1, 4, 10, 13]) * 1.0) == [(1, True), (9, False), (13, True), (18, False)]


def test_visitors_come_and_go_by_the_door_and_open_it():
    readings, truth = World(load_site("flat"), 0).populate(1, visits=True).advance(600)
    inside = np.array([bool(frame.people) for frame in truth])
    crossings = np.flatnonzero(np.diff(inside))
    opened = np.array([event.time for event in readings.events if event.sensor == "front_door" and event.on])
    assert len(crossings) >= 3
    for index in crossings:
        (person,) = truth[index].people or truth[index + 1].people
        assert np.hypot(person.x - 5.4, person.y) < 0.35
        assert np.abs(opened - truth[index].time).min() < 6


def test_the_command_writes_a_recording_that_can_be_tracked_and_scored(pirtrack):
    pirtrack("simulate", "ceiling", "-o", "walk.csv", "--seconds", 70, "--people", 2, "--nuisance", "cat")
    pirtrack("track", "ceiling", "walk.csv", "-o", "tracks.csv", "--people", 2)
    assert "100" in pirtrack("score", "walk.truth.csv", "tracks.csv").stdout
    assert "two results" in pirtrack("simulate", "wall", "-o", "a.csv", "--truth", "a.csv", fails=True).stderr


@pytest.mark.parametrize("seed", range(4))
def test_momentum_carries_people_through_doors_and_never_through_walls(seed):
    site = fan_site(L_SHAPE)
    world = World(site, seed)
    walker = world.add_person(visiting(stay_s=15, away_s=5, longest_pause_s=3), AWAY)
    walker.momentum, walker.turning_s = 0.6, 0.1
    (motion,) = world.sense(300).motions
    inside = motion.rooms["r"]
    assert shapely.contains_xy(site.floor("r").buffer(0.3), motion.poses.xy[inside]).all()
    entering = np.flatnonzero(~inside[:-1] & inside[1:])
    assert len(entering) > 4 and np.median(motion.poses.speed[entering]) > 0.75 * walker.speed


def test_a_sitter_is_quiet_between_fidgets():
    def peaks(fidget_s):
        world = World(load_site("ceiling"), 0, rate=25)
        world.add_person(start=Spot("room", 1.5, 1.8)).sit(400, fidget_s)
        shares = np.array(list(world.sense(320).shares.values()))[:, 500:]
        return np.ptp(shares.reshape(4, -1, 125), axis=2).max(axis=0)  # in each five seconds

    still, restless = peaks(1e9), peaks(30)
    assert np.median(restless) < 1.5 * np.median(still)
    assert 3 <= (restless > 1.5 * still.max()).sum() <= 25


@pytest.mark.parametrize(("height", "least", "most"), [(0.3, 0.9, 1.1), (1.0, 0.2, 0.9), (2.0, 0, 0.1)])
def test_furniture_hides_as_much_as_it_is_high(height, least, most):
    swings = []
    for pieces in ([], [Furniture("r", shapely.box(2, 2, 8, 2.6), height)]):
        world = World(fan_site([(0, 0), (10, 0), (10, 8), (0, 8)]), 1)
        assert all(map(world.add_furniture, pieces))
        world.devices["s"].amplifier.gain /= 4  # keeps it off the rails
        world.add_person(start=Spot("r", 3, 4)).go_to(Spot("r", 7, 4), 1.0)
        swings.append(world.sense(4).shares["s"].std())
    assert least < swings[1] / swings[0] < most


@pytest.mark.parametrize("seed", range(3))
def test_people_walk_round_furniture_which_leaves_the_doors_free(seed):
    world = World(load_site("wall"), seed, rate=10).furnish(3).populate(2, visits=True)
    points = shapely.points([person[1:3] for frame in world.advance(300)[1] for person in frame.people])
    assert len(world.furniture) == 3 and len(points) > 1000
    assert not any(piece.footprint.buffer(-0.15).contains(points).any() for piece in world.furniture)
    assert not world.add_furniture(Furniture("room", shapely.Point(world.site.doors[0].at).buffer(0.3).envelope, 1))


@pytest.mark.parametrize("outline", [[(0, 0), (4, 0), (4, 4), (0, 4)], [(0, 0), (0, 4), (4, 4), (4, 0)]])
def test_a_passer_by_is_seen_only_through_the_doorway_and_is_nobody_in_the_room(outline):
    doorway = Doorway.of(shapely.Polygon(outline), (2, 4), 0.9)
    beyond = np.array([(2, 5, 1), (2.4, 5, 1), (3, 5, 1), (2, 5, 2.6)])
    assert doorway.in_sight(np.array([2.0, 0, 1]), beyond).tolist() == [1, 1, 0, 0]
    site = fan_site(outline, position=(2, 0, 1)).model_copy(
        update={"doors": (Door(joins=("r", "outside"), at=(2, 4)),)}
    )
    world = World(site, 1, rate=25)
    world.add_nuisance("passer-by")
    readings, truth = world.advance(world.fixtures[0].every_s)
    loud = np.abs(readings.signals["s"].values - np.median(readings.signals["s"].values)) > 50
    assert 0 < loud.sum() < 4 * 25 and not any(frame.people for frame in truth)


def test_a_child_is_shorter_and_fainter_than_an_adult():
    world = World(load_site("wall"), 0).populate(8, children=4)
    heads = [walker.body.up.max() for walker in world.people]
    sizes = [walker.body.half_sizes.prod(axis=1).sum() for walker in world.people]
    assert 0.9 < min(heads[:4]) < max(heads[:4]) < 1.4 < min(heads[4:]) and max(sizes[:4]) < min(sizes[4:])

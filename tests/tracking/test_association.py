"""Numbers and positions, given the counts."""

from benchmarks._sites import house
from pirtrack import Site
from pirtrack.tracking.association.tracks import Tracks


def after(*changes, site=None):
    tracks = Tracks(site or house())
    for time, counts in changes:
        tracks.seat(time, counts)
    return {person.track: person.room for person in tracks.people()}


def test_the_nearest_goes_to_a_room_that_gains_someone():
    start = [(0, {"living": 1}), (1, {"bed1": 1})]
    assert after(*start, (900, {"living": 0, "bed1": 0, "kitchen": 1, "bath": 1})) == {1: "kitchen", 2: "bath"}


def test_whoever_only_passes_through_a_room_leaves_it_again():
    visit = [(900, {"hall": 1}), (904, {"hall": 0, "living": 2}), (920, {"living": 1, "hall": 1})]
    assert after((0, {"living": 1}), *visit) == {1: "living", 2: "hall"}


def test_someone_who_is_counted_twice_for_a_moment_keeps_their_number():
    assert after((0, {"living": 1}), (900, {"kitchen": 1}), (930, {"living": 0})) == {1: "kitchen"}


def test_so_does_someone_who_is_lost_and_found_but_not_who_comes_in_after_another_left():
    assert after((0, {"bed1": 1}), (900, {"bed1": 0}), (1200, {"bed1": 1})) == {1: "bed1"}
    assert after((0, {"hall": 1}), (900, {"hall": 0}), (1200, {"hall": 1})) == {2: "hall"}


def test_two_in_one_room_each_follow_the_firings_near_them():
    row = [{"id": str(x), "kind": "binary", "room": "a", "position": [x, 1, 2.4], "radius": 0.7} for x in range(1, 9)]
    tracks = Tracks(Site(room=[{"name": "a", "outline": [[0, 0], [9, 0], [9, 2], [0, 2]]}], sensor=row))
    tracks.seat(0, {"a": 2})
    for time, x in enumerate([1, 8, 2, 7, 3, 8, 4]):
        tracks.fire(time, tracks.spots.of_sensor[str(x)])
    assert sorted((person.x, person.y) for person in tracks.people()) == [(4, 1), (8, 1)]

from itertools import pairwise

import pytest
import shapely

from pirtrack.errors import InputError
from pirtrack.formats.site_file import load_site
from pirtrack.server.page.calibration import Walks
from pirtrack.server.page.guided_walk import Course, spots_in
from pirtrack.simulation.world import World
from pirtrack.site import Site

FLAT = load_site("flat")
BENT = Site(
    room=[{"name": "living", "outline": [[0, 0], [6, 0], [6, 2], [2, 2], [2, 5], [0, 5]]}],
    sensor=[{"id": "a", "kind": "analog", "room": "living", "position": [1, 1, 2.5], "radius": 5}],
)


def course_in(site):
    return Course(site, "living", spots_in(site, "living"))


def walk_for(seconds, walk, course, now=0.0):
    """Follow the guide at one metre a second, and give the spots reached."""
    reached = []
    while walk.seconds < seconds:
        now += 0 if walk.last is None else course.lengths[walk.last, walk.ahead[0]]
        reached.append(walk.ahead[0])
        walk.arrive(course, now)
    return reached


@pytest.mark.parametrize("site", [FLAT, BENT])
def test_the_guide_covers_the_floor_without_crossing_walls_or_furniture(site, tmp_path):
    walk, course = Walks(tmp_path).walk(site, "living"), course_in(site)
    path = shapely.LineString(course.spots[walk_for(300, walk, course)])
    assert (walk.passes(course) > 0).mean() > 0.85
    assert site.floor("living").contains(path) and not any(zone.shape.crosses(path) for zone in site.zones)
    assert len(walk.stretches) == 1


def test_blocked_spots_and_ways_are_avoided(tmp_path):
    walk, course = Walks(tmp_path).walk(FLAT, "living"), course_in(FLAT)
    walk.avoid(course, 5)
    walk.arrive(course, 0.0)
    way = {walk.last, walk.ahead[0]}
    walk.avoid(course, None)
    reached = walk_for(600, walk, course, 1.0)
    assert 5 not in reached and way not in map(set, pairwise(reached))
    with pytest.raises(InputError, match="no way to walk"):
        for spot in set(range(len(walk.spots))) - {5}:
            walk.avoid(course, spot)


def test_a_double_tap_and_a_long_wait_are_no_walk(tmp_path):
    walk, course = Walks(tmp_path).walk(FLAT, "living"), course_in(FLAT)
    for time in (0, 3, 3.2, 100, 104):
        walk.arrive(course, time)
    assert [[time for time, _ in stretch] for stretch in walk.stretches] == [[0, 3], [100, 104]]


def test_a_walk_outlasts_the_history_but_not_a_moved_sensor(tmp_path):
    with Walks(tmp_path).changing(FLAT, "living") as walk:
        reached = walk_for(10, walk, course_in(FLAT))
    with pytest.raises(InputError, match="no signals"):
        Walks(tmp_path).recorded(FLAT, lambda *_: [])
    ((path, truth),) = Walks(tmp_path).recorded(FLAT, lambda *_: [World(FLAT).advance(20)[0]])
    assert path.read_text().startswith("time,living1,living2,living3,living4\n")
    assert [frame.people[0][1:3] for frame in truth] == [walk.spots[spot] for spot in reached]
    assert Walks(tmp_path).recorded(FLAT, lambda *_: []) == [(path, truth)]

    table = FLAT.model_dump(by_alias=True)
    assert Walks(tmp_path).walk(Site(**table | {"zone": []}), "living").stretches == walk.stretches
    table["sensor"][0]["position"] = (1, 1, 2.6)
    assert Walks(tmp_path).recorded(Site(**table), lambda *_: []) == []

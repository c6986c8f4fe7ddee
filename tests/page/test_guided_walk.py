from itertools import pairwise
from pathlib import Path

import pytest
import shapely

from pirtrack.errors import InputError
from pirtrack.formats.merging import divided
from pirtrack.formats.site_file import load_site
from pirtrack.server.page.calibration_walks import Walks
from pirtrack.server.page.fitting import fit_request, signals_of, truth_of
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
    path = shapely.LineString(course.spots[walk_for(600, walk, course)])
    cells, passes = walk.progress(course)
    assert passes.all() and len(cells) > 0.85 * len(course.cells)
    assert site.floor("living").buffer(-0.24).contains(path) and not any(
        zone.shape.crosses(path) for zone in site.zones
    )
    assert len(walk.stretches) == 1


def test_blocked_spots_and_ways_are_avoided(tmp_path):
    walk, course = Walks(tmp_path).walk(FLAT, "living"), course_in(FLAT)
    walk.block(course, [5], True)
    walk.arrive(course, 0.0)
    way = {walk.last, walk.ahead[0]}
    walk.block(course, [*way], True)
    reached = walk_for(600, walk, course, 1.0)
    assert 5 not in reached and way not in map(set, pairwise(reached))
    with pytest.raises(InputError, match="no way to walk"):
        for spot in set(range(len(walk.spots))) - {5}:
            walk.block(course, [spot], True)


def test_a_double_tap_and_a_long_wait_are_no_walk(tmp_path):
    walk, course = Walks(tmp_path).walk(FLAT, "living"), course_in(FLAT)
    for time in (0, 3, 3.2, 100, 104):
        walk.arrive(course, time)
    assert [[time for time, _ in stretch] for stretch in walk.stretches] == [[0, 3], [100, 104]]


def changed(change):
    table = FLAT.model_dump(by_alias=True, mode="json", exclude_defaults=True)
    change(table)
    return Site(**table)


def history_of(readings):
    return lambda start, end: [divided(divided(readings, start)[1], end)[0]]


def test_signals_are_kept_piece_by_piece_and_outlast_the_history(tmp_path):
    walks, readings = Walks(tmp_path), World(FLAT).advance(45)[0]
    with walks.changing(FLAT, "living") as walk:
        reached = walk_for(25, walk, course_in(FLAT), now=5.0)
    with pytest.raises(InputError, match="No signals were recorded during a walk in 'living'"):
        fit_request(FLAT, list(walks.outings(FLAT)))
    assert [walks.keep_signals(history_of(readings), recorded) for recorded in (20, 45)] == [True, False]
    assert not walks.keep_signals(lambda *_: [], 1e9)

    (outing,) = Walks(tmp_path).outings(FLAT)
    kept, whole = signals_of(outing, tmp_path).signals["living2"], readings.signals["living2"]
    assert len(outing.files) == 2 and kept.times[-1] > 34
    assert kept.values.tolist() == whole.values[: len(kept.values)].tolist()
    assert [frame.people[0][1:3] for frame in truth_of(outing)] == [walk.spots[spot] for spot in reached]


def test_a_walk_outlasts_changes_to_the_plan_and_being_started_again(tmp_path):
    def rename(table):
        table["room"][0] |= {"name": "lounge", "uid": "living"}
        table["sensor"][0] |= {"id": "first", "uid": "living1"}
        table["door"], table["sensor"] = [], [sensor | {"room": "lounge"} for sensor in table["sensor"][:4]]

    def move_room(table):
        table["door"], table["room"], table["sensor"] = [], table["room"][:1], table["sensor"][:4]
        for part, key in [(table["room"][0], "outline"), *((sensor, "sees") for sensor in table["sensor"])]:
            part[key] = [[x + 2, y] for x, y in part[key]]
        for sensor in table["sensor"]:
            sensor["position"][0] += 2

    walks = Walks(tmp_path)
    with walks.changing(FLAT, "living") as walk:
        walk_for(10, walk, course_in(FLAT))
    walks.keep_signals(history_of(World(FLAT).advance(20)[0]), 20)
    nudged = changed(lambda table: table["sensor"][0].update(position=[1.75, 2.6, 2.6]))
    assert walks.outdated(nudged) == ["living"] and walks.walk(nudged, "living").stretches == walk.stretches
    assert walks.outdated(changed(rename)) == walks.outdated(changed(move_room)) == []
    assert walks.walk(changed(move_room), "living").spots[0] == (walk.spots[0][0] + 2, walk.spots[0][1])

    walks.start_again(FLAT, "living")
    walks.keep_signals(lambda *_: [], 1e9)
    assert not walks.walk(FLAT, "living").stretches
    walks.start_again(FLAT, "living", restore=True)
    (outing,) = walks.outings(changed(rename))
    assert list(signals_of(outing, tmp_path).signals) == ["first", "living2", "living3", "living4"]


def test_a_walk_of_the_first_release_is_still_whole():
    walks, site = Walks(Path(__file__).parent / "first_release"), load_site("wall")
    (outing,) = walks.outings(site)
    assert len(truth_of(outing)) == 3 and len(signals_of(outing, walks.folder).signals) == 4
    assert walks.outdated(site) == [] and walks.walk(site, "room").blocked == {2}

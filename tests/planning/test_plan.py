import json

import numpy as np
import pytest
import shapely

from pirtrack import InputError, Site, load_site
from pirtrack.parallel import THIS_PROCESS
from pirtrack.planning.coverage import coverage, seen_area
from pirtrack.planning.layouts import STYLES
from pirtrack.planning.plan import assess, propose
from pirtrack.planning.runs import simulated_runs
from pirtrack.planning.search import Search
from pirtrack.planning.surrogate import Surrogate

QUICK = {"effort": 0.05, "people": 1, "workers": THIS_PROCESS}
SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]
ELL = [[0, 0], [6, 0], [6, 2], [2, 2], [2, 6], [0, 6]]


def room_with(outline, *places):
    sensors = [{"id": f"s{n}", "kind": "analog", "room": "room"} | place for n, place in enumerate(places)]
    return Site.model_validate({"room": [{"name": "room", "outline": outline}], "sensor": sensors})


HUDDLED = room_with(SQUARE, *({"position": [x, y, 2.6], "radius": 0.9} for x in (0.8, 1.4) for y in (0.8, 1.4)))


def test_coverage_counts_views_and_stops_at_walls():
    counts = {(x, y): n for x, y, n in coverage(load_site("ceiling"))["cells"]}
    assert [counts[x, y] for x, y in ((0.625, 0.625), (1.625, 0.625), (1.625, 1.625))] == [1, 2, 4]
    fan = room_with(ELL, {"position": [6, 1, 1], "heading": 180, "fov": 170})
    counts = {(x, y): n for x, y, n in coverage(fan)["cells"]}
    assert (counts[0.625, 0.625], counts[0.625, 5.125]) == (1, 0)


def test_the_map_shows_a_greater_error_where_no_sensor_sees():
    found = json.loads(json.dumps(assess(HUDDLED, **QUICK | {"effort": 0.3}), allow_nan=False))
    x, y, seen_by, errors = np.array(found["cells"]).T
    assert found["rooms"][0]["covered"] == pytest.approx(seen_area_share(HUDDLED), abs=0.02)
    assert errors[(x > 3) & (y > 3)].mean() > 1.3 * errors[seen_by > 2].mean()


def seen_area_share(site):
    return shapely.union_all([seen_area(site, sensor) for sensor in site.sensors]).area / site.floor("room").area


def test_rooms_with_on_off_sensors_or_none_are_assessed_too():
    flat = load_site("flat")
    rooms = assess(flat.model_copy(update={"sensors": flat.sensors[:5]}), **QUICK)["rooms"]
    assert [(room["sensors"], room["covered"]) for room in rooms[:3]] == [(4, 1), (1, 1), (0, 0)]
    assert rooms[0]["error_m"][0] < rooms[1]["error_m"][0]
    assert rooms[2]["error_m"] is None


def test_a_proposal_beats_a_poor_layout_on_walks_that_it_has_not_met():
    proposed = propose(HUDDLED, 4, **QUICK)
    before, after = (assess(site, **QUICK | {"effort": 0.2})["rooms"][0]["error_m"][0] for site in (HUDDLED, proposed))
    assert after < 0.8 * before
    # Geometry ranks ceiling layouts among themselves; against wall fans, only simulation decides.
    surrogate = Surrogate(HUDDLED.floor("room"), 2, np.random.default_rng(0))
    assert surrogate.error(propose(HUDDLED, 4, mount="ceiling", **QUICK)) < surrogate.error(HUDDLED)
    seeds = [
        run.seed for stage in range(4) for seed in range(2) for run in simulated_runs(HUDDLED, 6, 8000, seed, stage)
    ]
    assert len(set(seeds)) == len(seeds)


@pytest.mark.parametrize("outline", [SQUARE, ELL, [[0, 0], [9, 0], [9, 1], [0, 1]], [[-3, 5], [1, 9], [4, 2]]])
@pytest.mark.parametrize("number", [1, 2, 7])
@pytest.mark.parametrize("mount", STYLES)
def test_any_room_gets_layouts_of_the_mount_asked_for(outline, number, mount):
    identities = [{"id": f"s{n}", "kind": "analog", "room": "room"} for n in range(number)]
    layouts = Search(room_with(outline), mount, 2.4, 2, 0.015, 0, THIS_PROCESS).shortlist("room", identities)
    assert {len(layout.sensors) for layout in layouts} == {number}
    heights = {sensor.position[2] for layout in layouts for sensor in layout.sensors}
    assert heights == {"ceiling": {2.4}, "wall": {1.1}, "any": {2.4, 1.1}}[mount]


def test_the_command_changes_only_the_analog_sensors_of_the_file(pirtrack, tmp_path):
    kept = '# Ground floor\n\n[[room]]\nname = "den"  # cosy\noutline = [[0, 0], [3, 0], [3, 4], [0, 4]]\n\n'
    kept += '[[room]]\nname = "cellar"\n\n[[sensor]]\nid = "s1"\nkind = "binary"\nroom = "cellar"\n\n'
    wired = (
        '[[sensor]]\nid = "a0"\nkind = "analog"\nroom = "den"\nposition = [1, 1, 2]\nradius = 1\nfull_scale = 4095\n'
    )
    (tmp_path / "home.toml").write_text(kept + wired)
    options = ["--sensors", 3, "--mount", "wall", "--effort", 0.03, "--people", 1, "--jobs", 1]
    printed = pirtrack("plan", "home.toml", "-o", "planned.toml", *options).stdout
    assert (tmp_path / "planned.toml").read_text().startswith(kept)
    sensors = load_site(tmp_path / "planned.toml").analog_rooms["den"]
    assert [(s.id, s.full_scale, s.radius) for s in sensors] == [
        ("a0", 4095, None),
        ("s2", 1023, None),
        ("s3", 1023, None),
    ]
    assert "(simulated)" in printed
    assert (tmp_path / "plan.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("site", "arguments", "cause"),
    [
        (Site(room=[{"name": "den"}]), {}, "no room has an outline"),
        (room_with([[0, 0], [400, 0], [400, 300], [0, 300]]), {}, "give lengths in metres"),
        (room_with([[0, 0], [50, 0], [50, 3], [0, 3]]), {}, "over 40 m across"),
        (HUDDLED, {"rooms": ["Rom"]}, "did you mean 'room'"),
        (HUDDLED, {"sensors": 65}, "1 to 64 sensors, not 65"),
        (HUDDLED, {"sensors": 0}, "1 to 64 sensors, not 0"),
        (HUDDLED, {"height": 260}, "in metres"),
        (HUDDLED, {"people": 0}, "1 to 6 people"),
    ],
)
def test_what_cannot_be_planned_is_refused_with_the_cause(site, arguments, cause):
    with pytest.raises(InputError, match=cause):
        propose(site, **{"sensors": 4} | arguments)

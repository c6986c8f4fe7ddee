from dataclasses import replace
from functools import cache
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from pirtrack import Frame, InputError, Readings, Site, Tracker, load_model, load_site
from pirtrack.calibration.fit import calibrate
from pirtrack.calibration.rough_path import RoughPath
from pirtrack.evaluation.scores import score
from pirtrack.simulation.world import World
from pirtrack.tracking.perception.calibrated import CalibratedModel

CEILING, WALL = load_site("ceiling"), load_site("wall")


def rough(truth, late=0.0, scatter=0.08):
    rng = np.random.default_rng(0)
    moved = [(f.time, f.people[0], rng.normal(f.people[0][1:3], scatter)) for f in truth[::5]]
    return [Frame(time + late, (person._replace(x=x, y=y),)) for time, person, (x, y) in moved]


def crossed(readings):
    return Readings(readings.signals | {"s1": readings.signals["s2"], "s2": readings.signals["s1"]})


@cache
def calibrated():
    """From a walk with two wires crossed and the positions' clock 41.3 s ahead."""
    readings, truth = World(WALL, 1, hardware=5).populate(1).advance(240)
    return calibrate(WALL, [(crossed(readings), rough(truth, late=41.3))], learning_s=0)


def test_the_clock_and_the_crossed_wires_are_found():
    found = calibrated()
    assert found.clock_offsets == [pytest.approx(-41.3, abs=0.2)]
    assert sorted(finding.split(":")[0] for finding in found.findings) == [
        "sensor 's1' looks swapped",
        "sensor 's2' looks swapped",
    ]
    assert found.error_after < 0.5 * found.error_before


def test_the_model_helps_with_another_person_whatever_the_order_in_the_site_file(tmp_path):
    calibrated().model.save(tmp_path / "wall.model")
    readings, truth = World(WALL, 2, hardware=5).populate(1).advance(60)
    reordered = Site(rooms=WALL.rooms, doors=WALL.doors, sensors=WALL.sensors[::-1])
    without = score(truth, list(Tracker(WALL, 1).track([readings]))).mean_error
    frames = list(Tracker(reordered, 1, load_model(tmp_path / "wall.model")).track([crossed(readings)]))
    assert score(truth, frames).mean_error < 0.8 * without


def calibrated_with_network(monkeypatch, site, seconds, rounds):
    """The learning's clock counts rounds, so that a busy machine learns as much as an idle one."""
    clock = count(step=30 / rounds)
    monkeypatch.setattr("pirtrack.calibration.specialist.time", SimpleNamespace(monotonic=lambda: next(clock)))
    readings, truth = World(site, 1, hardware=5).populate(1).advance(seconds)
    return calibrate(site, [(readings, rough(truth, scatter=0.03))], learning_s=30)


def test_the_rooms_own_network_finds_two_other_people_better(monkeypatch, tmp_path):
    found = calibrated_with_network(monkeypatch, CEILING, 400, rounds=110)
    assert found.clock_offsets == [0] and found.model.arrays["0.specialist"].size
    found.model.save(tmp_path / "model")
    readings, truth = World(CEILING, 2, hardware=5).populate(2).advance(240)
    without, with_it = (
        score(truth, list(Tracker(CEILING, 2, model).track([readings]))).mean_error
        for model in (None, load_model(tmp_path / "model"))
    )
    assert with_it < 0.9 * without


def test_a_network_that_has_learned_too_little_is_left_out(monkeypatch):
    found = calibrated_with_network(monkeypatch, WALL, 160, rounds=3)
    assert found.model.arrays["0.specialist"].size == 0
    assert "give it longer" in found.findings[-1]


def test_a_model_is_refused_for_another_site(tmp_path):
    calibrated().model.save(tmp_path / "wall.model")
    with pytest.raises(InputError, match=r"another site.*'s1' has another position"):
        Tracker(CEILING, model=load_model(tmp_path / "wall.model"))


def test_a_damaged_network_is_named():
    file = calibrated().model
    damaged = replace(file, arrays=file.arrays | {"0.specialist": np.arange(99, dtype=np.uint8)})
    with pytest.raises(InputError, match="its network does not load"):
        Tracker(WALL, model=CalibratedModel(damaged))


def test_a_short_walk_is_refused():
    readings, truth = World(WALL, 1).populate(1).advance(30)
    with pytest.raises(InputError, match="no room has 120 s"):
        calibrate(WALL, [(readings, truth)])


def test_positions_of_another_walk_give_no_model_and_spare_the_old_one(pirtrack, tmp_path):
    pirtrack("simulate", "ceiling", "-o", "a.csv", "--seconds", 240)
    pirtrack("simulate", "ceiling", "-o", "b.csv", "--seconds", 240, "--seed", 1)
    (tmp_path / "m").write_text("earlier")
    done = pirtrack("fit", "ceiling", "--walk", "a.csv", "b.truth.csv", "-o", "m", "--learn", 0, fails=True)
    assert "error" in done.stderr
    assert (tmp_path / "m").read_text() == "earlier"


def test_taps_are_joined_by_straight_walks_and_long_gaps_are_unknown():
    _, truth = World(WALL, 1).populate(1).advance(100)
    taps = truth[0:400:40] + truth[900::40]
    path, known = RoughPath.in_room(WALL, "room", taps).at(np.array([-1.0, 2, 60]))
    assert known.tolist() == [False, True, False]
    assert path[1] == pytest.approx(np.mean([tap.people[0][1:3] for tap in taps[:2]], axis=0))

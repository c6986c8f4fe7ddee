from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pirtrack import Frame, InputError, Readings, Site, Tracker, load_model, load_site
from pirtrack.calibration.fit import calibrate, improves
from pirtrack.calibration.model.calibrated import CalibratedModel
from pirtrack.calibration.model.optics import Optics
from pirtrack.calibration.rough_path import RoughPath
from pirtrack.calibration.specialist import train_specialist
from pirtrack.evaluation.scores import score
from pirtrack.simulation.world import World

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
    return calibrate(WALL, [(crossed(readings), rough(truth, late=41.3))], rounds=0)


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


@pytest.fixture
def hasty(monkeypatch):
    """A short walk and one round of fitting, with a held-out test that the maps pass and a network fails."""

    def errors(holdout, optics):
        return np.array([0.3, 1, 1] if optics is None else [0.2, 1.1 if optics.specialist.size else 1, 1])

    monkeypatch.setattr("pirtrack.calibration.fit.Holdout.errors", errors)
    monkeypatch.setattr("pirtrack.calibration.flux_fit.ROUNDS", 1)
    readings, truth = World(WALL, 1, hardware=5).populate(1).advance(130)
    return readings, rough(truth)


def test_no_part_of_the_fit_sees_the_held_out_walk(hasty):
    def table_after_moving(which):
        readings, positions = hasty[0], [*hasty[1]]
        positions[which] = [
            f._replace(people=(f.people[0]._replace(x=f.people[0].x + 0.04),)) for f in positions[which]
        ]
        return calibrate(WALL, [(readings, positions)], rounds=0).model.arrays["0.table"]

    unmoved = table_after_moving(slice(0))
    assert np.array_equal(table_after_moving(slice(-45, None)), unmoved)
    assert not np.array_equal(table_after_moving(slice(45)), unmoved)


@pytest.mark.parametrize(
    ("errors", "kept"), [([0.1, 0.8, 1.0], True), ([0.1, 0.5, 1.01], False), ([0.2, 0.79, 1.0], False)]
)
def test_an_addition_must_gain_clearly_and_harm_no_number_of_people(errors, kept):
    assert improves(np.array(errors), np.array([0.2, 0.8, 1.0]), np.array([0.3, 0.8, 1.0])) == kept


def test_the_rooms_network_is_trained_by_steps_and_runs_in_the_tracker(monkeypatch):
    monkeypatch.setattr("pirtrack.calibration.specialist.STEPS_A_ROUND", 3)
    file = calibrated().model
    arrays = {key: file.arrays[f"0.{key}"] for key in Optics._fields if f"0.{key}" in file.arrays}
    optics = Optics(**arrays, **{key: file.settings["rooms"][0][key] for key in ("grain", "pace", "most_matched")})
    steps = []
    graph = train_specialist(WALL, "room", optics, np.array([[1.0, 1.0], [6.0, 6.0]]), 2, steps.append)
    assert len(steps) == 6
    readings = crossed(World(WALL, 2, hardware=5).populate(2).advance(10)[0])
    without, with_it = (
        list(
            Tracker(WALL, 2, CalibratedModel(replace(file, arrays=file.arrays | {"0.specialist": network}))).track(
                [readings]
            )
        )
        for network in (graph[:0], graph)
    )
    assert len(with_it) == len(without) and with_it != without


def test_a_network_that_makes_tracking_worse_is_left_out(hasty, monkeypatch):
    monkeypatch.setattr("pirtrack.calibration.specialist.STEPS_A_ROUND", 1)
    found = calibrate(WALL, [hasty], rounds=1)
    assert found.model.arrays["0.specialist"].size == 0
    assert "give it more rounds" in found.findings[-1]


def test_a_model_outlasts_new_names_for_its_room_and_sensors():
    renamed = Site(
        room=[WALL.rooms[0].model_dump() | {"name": "den", "uid": "room"}],
        sensor=[s.model_dump() | {"id": f"new {s.id}", "uid": s.id, "room": "den"} for s in WALL.sensors],
    )
    readings, model = World(WALL, 2, hardware=5).populate(1).advance(5)[0], CalibratedModel(calibrated().model)
    signals = {f"new {id}": signal for id, signal in readings.signals.items()}
    *_, before = Tracker(Site(room=WALL.rooms, sensor=WALL.sensors), 1, model).track([readings])
    *_, after = Tracker(renamed, 1, model).track([Readings(signals)])
    assert after.people == (before.people[0]._replace(room="den"),)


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
    pirtrack("simulate", "ceiling", "-o", "a.csv", "--seconds", 130)
    pirtrack("simulate", "ceiling", "-o", "b.csv", "--seconds", 130, "--seed", 1)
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

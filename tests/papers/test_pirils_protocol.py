import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
import torch

from pirtrack import InputError, InputWarning, Readings, Site, Tracker, load_site
from pirtrack.evaluation.scores import score
from pirtrack.formats.clock import Clock
from pirtrack.formats.merging import joined
from pirtrack.formats.model_file import ModelFile
from pirtrack.formats.recording_writer import write_recording
from pirtrack.formats.tracks import write_tracks
from pirtrack.papers.pirils.classifier import logits
from pirtrack.papers.pirils.experiment import conduct, simulate
from pirtrack.papers.pirils.fitting import collect, fit_pirils
from pirtrack.papers.pirils.method import PirilsModel
from pirtrack.papers.pirils.network import UNITS, Network
from pirtrack.papers.pirils.protocol import Validation, folds, split, with_window
from pirtrack.papers.pirils.report import write_report
from pirtrack.papers.pirils.scores import offsets
from pirtrack.papers.pirils.simulation import act_out
from pirtrack.parallel import THIS_PROCESS
from pirtrack.progress import unwatched
from pirtrack.simulation.world import World

SITE = load_site("ceiling")
CORNERS = [SITE.zones[index] for index in (0, 2, 6, 8)]


def acted(site, people, seed, cells=CORNERS):
    world = World(site, seed, hardware=0)
    for _ in range(people):
        world.add_person()
    return list(act_out(world, "room", cells, 5 * 5.12))


def tracked(site, model, walks, people=None):
    return list(Tracker(site, people, PirilsModel(model)).track(readings for readings, _ in walks))


@pytest.fixture(scope="module")
def pairs():
    return acted(SITE, 2, seed=1)


@pytest.fixture(scope="module")
def model(pairs):
    return fit_pirils(SITE, pairs, epochs=15)


def test_the_network_is_one_step_of_a_whole_lstm():
    torch.manual_seed(0)
    lstm, network, histograms = torch.nn.LSTM(16, UNITS), Network(16, 5).eval(), 3 * torch.rand(7, 16)
    with torch.no_grad():
        without_forget_gate = np.r_[:UNITS, 2 * UNITS : 4 * UNITS]
        network.lstm.weight[:] = lstm.weight_ih_l0[without_forget_gate]
        network.lstm.bias[:] = (lstm.bias_ih_l0 + lstm.bias_hh_l0)[without_forget_gate]
        expected = network.softmax(network.dense(lstm(histograms[None])[0][0]).relu()).numpy()
        assert network(histograms).numpy() == pytest.approx(expected, abs=1e-5)
    weights = {name: array.numpy() for name, array in network.state_dict().items()}
    assert logits(weights, histograms.numpy()) == pytest.approx(expected, abs=1e-5)


def test_new_people_are_found_in_their_cells_once_a_record(model):
    walks = acted(SITE, 2, seed=2)
    frames, truth = tracked(SITE, model, walks, people=2), collect(SITE, "room", walks)
    assert [frame.time for frame in frames[:2]] == pytest.approx(walks[0][0].start + np.array([5.1, 10.22]))
    assert {person.track for frame in frames for person in frame.people} == {1, 2}
    found = np.array([[(person.x, person.y) for person in frame.people] for frame in frames])
    assert np.linalg.norm(offsets(truth.centres[truth.cells], found), axis=2).mean() < 0.3  # guessing gives 1.4


def test_the_number_of_sensors_and_of_people_is_free():
    table = SITE.model_dump(by_alias=True, exclude_defaults=True)
    site = Site.model_validate(table | {"sensor": table["sensor"][:3]})
    walks = [walk for people in (0, 1, 3) for walk in acted(site, people, seed=3, cells=[CORNERS[0], CORNERS[2]])]
    model = fit_pirils(site, walks, epochs=30)
    assert {len(frame.people) for frame in tracked(site, model, walks[:1])} == {0}
    assert {len(frame.people) for frame in tracked(site, model, walks[:1], people=3)} == {3}
    alone = tracked(site, model, walks[1:3], people=1)
    assert [frame.people[0].zone for frame in alone] == ["cell 1"] * 5 + ["cell 7"] * 5
    with pytest.raises(InputError, match="groups of 0 or 1 or 3, and cannot place 2"):
        Tracker(site, 2, PirilsModel(model))
    with pytest.raises(InputError, match="'s4' is new"):
        Tracker(SITE, 1, PirilsModel(model))


def test_a_saved_model_runs_without_torch_and_with_its_sensors_in_another_order(model, pairs, tmp_path):
    model.save(tmp_path / "model")
    reordered = SITE.model_copy(update={"sensors": SITE.sensors[::-1]}).model_dump(by_alias=True, exclude_defaults=True)
    again = tracked(Site.model_validate(reordered), ModelFile.load(tmp_path / "model"), pairs[:4])
    assert again == tracked(SITE, model, pairs[:4])
    script = "import sys, pirtrack.papers.pirils.method; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_walks_that_teach_nothing_are_refused_with_the_cause(pairs):
    readings, truth = pairs[0]
    with pytest.raises(InputError, match="two or more zones"):
        fit_pirils(load_site("wall"), pairs)
    with pytest.raises(InputError, match="on its recording's clock"):
        fit_pirils(SITE, [(readings, [frame._replace(time=frame.time + 3600) for frame in truth])])
    with pytest.raises(InputError, match="nothing from sensor 's2'"):
        fit_pirils(SITE, [(Readings({"s1": readings.signals["s1"]}), truth)])
    with pytest.warns(InputWarning, match="35 of 80 records were left out"):
        collect(SITE.model_copy(update={"zones": SITE.zones[1:]}), "room", pairs)


def test_only_the_papers_split_trains_on_pieces_of_its_test_records(pairs):
    examples = collect(SITE, "room", pairs)
    assert {*np.bincount(5 * examples.labels()[1] + folds(examples.labels()[1], seed=0))} == {1}
    sizes = {way: [len(part[1]) for part in split(examples, way, 0, seed=0)] for way in Validation}
    assert list(sizes.values()) == [[64, 16], [128, 32], [128, 16]]

    spoiled = examples._replace(samples=examples.samples.copy())
    spoiled.samples[folds(examples.labels()[1], seed=0) == 0] = 0
    unmoved = {
        way: np.array_equal(*(split(some, way, 0, seed=0).train[0] for some in (examples, spoiled)))
        for way in Validation
    }
    assert unmoved == {Validation.PLAIN: True, Validation.LEAKING: False, Validation.SEALED: True}


def test_a_longer_window_joins_records_of_one_label(pairs):
    examples = collect(SITE, "room", pairs)
    assert np.array_equal(with_window(examples, 600).samples[4], np.vstack(examples.samples[[4, 0, 1]])[:600])


def test_the_protocol_runs_on_the_simulator():
    experiment = conduct(SITE, simulate(SITE, 0, quick=True), 0, True, THIS_PROCESS, unwatched)
    with warnings.catch_warnings(action="error"):
        report = write_report(experiment, simulated=True)
    assert report.comparisons["Reliability"].ours > 0.65
    assert report.comparisons["Sensors per square metre"].ours == pytest.approx(0.36, abs=0.005)
    assert score(experiment.run[1], experiment.tracked()).mean_error < 1.2
    assert report.html().count("<img") == 7


def test_the_command_runs_on_a_users_recordings(pirtrack, tmp_path):
    for name, seed in (("a", 4), ("b", 5)):
        walks = acted(SITE, 1, seed)
        with (tmp_path / f"{name}.csv").open("w") as file:
            write_recording(file, [joined(readings for readings, _ in walks)], ["s1", "s2", "s3", "s4"], Clock())
        with (tmp_path / f"{name}.truth.csv").open("w") as file:
            write_tracks(file, [truth[0] for _, truth in walks], Clock())
    words = ["reproduce", "pirils", "--quick", "--jobs", 1, "--train", "a.csv", "a.truth.csv"]
    assert "both --train and --test" in pirtrack(*words, fails=True).stderr
    printed = pirtrack(*words, "--test", "b.csv", "b.truth.csv").stdout
    assert re.search(r"People +1 +2\nLabels +4 +64\nTraining records +20 ", printed)
    assert "simulated" not in printed + (tmp_path / "pirils.html").read_text()

import numpy as np
import pytest
import torch

from pirtrack.tracking.perception.counting import Counter
from pirtrack.tracking.perception.evidence import FEATURES, Evidence
from pirtrack.training.counting import recipe
from pirtrack.training.counting.evenings import MOST_CELLS, random_evening
from pirtrack.training.counting.network import Network


@pytest.fixture(scope="module")
def evenings():
    return [random_evening(0, 0, kind, longest_s=120) for kind in ("evening", "desk")]


def test_the_exported_stage_answers_summary_by_summary_as_the_trained_one(evenings, tmp_path, monkeypatch):
    torch.manual_seed(0)
    network = Network().eval()
    recipe.export(network, tmp_path)
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path))
    features, maps = (part[:30].astype(np.float32) for part in evenings[0][:2])
    counter = Counter(4 * MOST_CELLS)  # the tracker has four points to a cell
    for summary in zip(features, maps.repeat(4, axis=2) * np.float32([[0.25], [0.25], [0.25], [1]]), strict=True):
        counter.follow(Evidence(*summary))
    with torch.no_grad():
        answer, _ = network(torch.tensor(features[None]), torch.tensor(maps[None]), recipe.blank_memory(1, MOST_CELLS))
    seated = answer.seated[0, -1].numpy()
    assert counter.chances == pytest.approx(answer.people[0, -1].numpy(), abs=1e-4)
    assert counter.density(None).reshape(-1, 4).sum(axis=1) == pytest.approx(seated / seated.sum(), abs=1e-4)


def test_training_that_is_stopped_and_resumed_ends_the_same(evenings, tmp_path, monkeypatch):
    courses = (recipe.Course(1, 0, 0, 2, 0.01), recipe.Course(1, 0, 1, 2, 0.01))
    for name, value in (("COURSES", courses), ("ROUND", 2), ("BATCH", 2), ("STRETCH", 16)):
        monkeypatch.setattr(recipe, name, value)
    monkeypatch.setattr(recipe, "cached_evening", lambda _folder, _seed, _number, kind: evenings[kind == "desk"])

    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recipe.train(tmp_path, 1, 0, stop)
    (tmp_path / "unbroken").mkdir()
    lines = []
    resumed, whole = (recipe.train(folder, 1, 0, lines.append) for folder in (tmp_path, tmp_path / "unbroken"))
    torch.set_flush_denormal(False)  # training sets it for the process, and hypothesis refuses that
    assert len(lines) == 3 and lines[0] == lines[2]
    assert all(map(torch.equal, resumed.parameters(), whole.parameters()))


def test_the_command_trains_a_stage_that_the_tracker_loads(pirtrack, tmp_path, monkeypatch):
    assert "2 of 2: count" in pirtrack("train", "counting", "-o", "mine", "--share", 0).stderr
    quiet = Evidence(np.zeros(FEATURES, np.float32), np.full((4, 400), 1 / 400, np.float32))
    shipped = Counter(400)
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path / "mine"))
    mine = Counter(400)
    shipped.follow(quiet), mine.follow(quiet)
    assert mine.chances.sum() == pytest.approx(1) and (mine.chances != shipped.chances).any()

import numpy as np
import pytest
import torch

from pirtrack import load_site
from pirtrack.tracking.graphs import weights_file
from pirtrack.tracking.perception.layout import lay_out
from pirtrack.tracking.perception.network import RoomNetwork
from pirtrack.training.perception import batches, recipe
from pirtrack.training.perception.export import export
from pirtrack.training.perception.network import Network, blank_levels, blank_memory, follow_levels
from pirtrack.training.perception.scenes import Style, random_scene


def test_the_exported_network_answers_as_the_trained_one(tmp_path, monkeypatch):
    torch.manual_seed(0)
    network, layout = Network(), lay_out(load_site("wall"), "room")
    export(network, tmp_path)
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path))
    swings, usable = torch.randn(1, 4, 40), torch.tensor([1.0, 0, 1, 1])[None, :, None]
    exported, memory = RoomNetwork(layout, None), blank_memory(1, *layout.pairs.shape[:2])
    maps, plan, kinds = network.prepare(torch.tensor(layout.cells[None]), torch.tensor(layout.pairs[None]))
    levels, told = blank_levels(1, 4), torch.zeros(1, 9)
    for end in range(5, 45, 5):
        exported.hear(swings[0, :, end - 5 : end].numpy())
        belief = exported.step(usable.flatten().numpy())
        window = torch.nn.functional.pad(swings[..., :end], (40 - end, 0))
        waves, power = network.split_bands(window)
        levels = follow_levels(levels, power, usable)
        memory, answer = network.step(
            memory, network.listen(window, waves, power, levels) + kinds, usable, told, maps, plan
        )
    assert belief.people == pytest.approx(memory.people[0].detach().numpy(), abs=1e-4)
    assert belief.motion == pytest.approx(answer.by_cell[0, :, 4:].detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_scenes_put_people_on_the_grid(seed):
    scene = random_scene(np.random.default_rng(seed), (10, 11), 1 + seed, 100, Style(True, seed > 2))
    places = scene.places[scene.present > 0]
    assert len(places) >= 100 and (places > 0).all() and (places < (11, 10)).all()
    assert all(np.isfinite(array).all() for array in scene)


def test_training_that_is_stopped_and_resumed_ends_the_same(tmp_path, monkeypatch):
    """It stops within the first course, with both streams in the middle of a scene, and then between the courses."""
    course = batches.Course(5, (0.01, 0.001), steps=3, ordinary=False, steady_streams=0, longest_scene=18)
    monkeypatch.setattr(recipe, "COURSES", (course, course._replace(updates=2, ordinary=True)))
    monkeypatch.setattr(recipe, "CHECKPOINT_EVERY", 3)
    monkeypatch.setattr(recipe, "DataLoader", lambda lessons, *_, **__: lessons)  # a worker would not see these sizes
    monkeypatch.setattr(batches, "STREAMS", 2)
    monkeypatch.setattr(batches, "BATCH", 1)
    broken, unbroken = [], []

    def stop(line):
        broken.append(line)
        raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            recipe.train(tmp_path, 1, 0, stop)
    resumed = recipe.train(tmp_path, 1, 0, broken.append)
    (tmp_path / "unbroken").mkdir()
    whole = recipe.train(tmp_path / "unbroken", 1, 0, unbroken.append)
    torch.set_flush_denormal(False)  # training sets it for the process, and hypothesis refuses that
    assert len(broken) == 3 and broken == unbroken
    assert all(map(torch.equal, resumed.parameters(), whole.parameters()))


def test_the_command_trains_a_network_that_the_tracker_loads(pirtrack, tmp_path, monkeypatch):
    shipped = weights_file("pirtrack.tracking.perception", "step.onnx").read_bytes()
    assert pirtrack("train", "-o", "mine", "--share", 0).stderr.count("1 of 1: place") == 3
    assert (tmp_path / "mine" / "step.onnx").read_bytes() != shipped
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path / "mine"))
    frames = RoomNetwork(lay_out(load_site("ceiling"), "room"), 1).step(np.ones(4))
    assert frames.density.sum() == pytest.approx(1, abs=1e-4)

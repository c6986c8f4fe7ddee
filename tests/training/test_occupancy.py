import numpy as np
import pytest
import torch

from pirtrack.tracking.occupancy.features import QUANTUM, Features
from pirtrack.tracking.occupancy.network import SectionNetwork
from pirtrack.training.occupancy import batches, markov, recipe
from pirtrack.training.occupancy.episodes import episode
from pirtrack.training.occupancy.export import export


def test_the_exported_network_answers_as_the_trained_one(tmp_path, monkeypatch):
    network, features = recipe.blank_network(), Features(*episode(1, 3, 30)[:3])
    export(network, tmp_path)
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path))
    exported = SectionNetwork(3)
    rooms, section, *places = (torch.tensor(memory)[None] for memory in exported.memories)
    for *inputs, links in zip(*(torch.tensor(part[:, None]) * QUANTUM for part in features), strict=True):
        own, shared = network.listen(*inputs)
        places = markov.step(markov.Places(*places), network.rates(own, links, torch.ones(1)))
        own, shared = network.add_places(own, shared, *(seen := markov.features(places)))
        rooms, section = network.step(rooms, section, own, shared, links)
    answers = network.answer(rooms, section, seen[0], shared, torch.ones(1))
    for found, logits in zip(exported.run(features), answers, strict=True):
        assert found[-1] == pytest.approx(logits[0].softmax(-1).detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("rooms", [1, 7])
def test_steps_give_the_same_bits_however_many_are_run_at_once(rooms):
    features, singly = Features(*episode(2, rooms, 50)[:3]), SectionNetwork(rooms)
    steps = [singly.run(Features(*(part[None] for part in step))) for step in zip(*features, strict=True)]
    assert all(map(np.array_equal, SectionNetwork(rooms).run(features), map(np.concatenate, zip(*steps, strict=True))))


def test_training_that_is_broken_off_ends_as_if_it_were_not(tmp_path, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(recipe, "SIZES", (batches.Size(1, 2, 2, 1.0),))
    monkeypatch.setattr(recipe, "CHECKPOINT_EVERY", 2)
    share = 4 / recipe.UPDATES
    whole = recipe.train(tmp_path / "whole", share, 0, print)
    with pytest.raises(KeyboardInterrupt):
        recipe.train(tmp_path / "broken", share, 0, stop)
    resumed = recipe.train(tmp_path / "broken", share, 0, (lines := []).append)
    assert len(lines) == 1 and all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_the_command_writes_weights_and_a_log(pirtrack, tmp_path, monkeypatch):
    pirtrack("train", "occupancy", "-o", "mine", "--share", 0)
    assert (tmp_path / "mine/occupancy.log").read_text().startswith("1 of 1: occupancy")
    shipped = SectionNetwork(2).checksum
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path / "mine"))
    assert SectionNetwork(2).checksum != shipped


@pytest.mark.parametrize("seed", range(8))
def test_episodes_are_seeded_and_whole(seed):
    one, again = (episode(seed, 1 + 3 * seed, 100) for _ in range(2))
    assert all(map(np.array_equal, one, again))
    assert len({len(part) for part in one}) == 1 and one.counts.min() >= 0 and np.isfinite(one.weights).all()

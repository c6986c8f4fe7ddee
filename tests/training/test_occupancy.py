from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import torch

from pirtrack.tracking.occupancy.features import QUANTUM, Features
from pirtrack.tracking.occupancy.network import SectionNetwork
from pirtrack.tracking.occupancy.seatings import MOST_PEOPLE, listed
from pirtrack.training.occupancy import batches, markov, recipe
from pirtrack.training.occupancy.episodes import episode
from pirtrack.training.occupancy.export import export
from pirtrack.training.occupancy.network import blank_memories


def test_the_exported_network_answers_as_the_trained_one(tmp_path, monkeypatch):
    export(network := recipe.blank_network(), tmp_path)
    monkeypatch.setenv("PIRTRACK_NETWORK", str(tmp_path))
    for rooms in (1, 3, 14):
        features = Features(*episode(1, rooms, 30)[:3])
        inputs = [torch.tensor(part[:, None]) * QUANTUM for part in features]
        trained = recipe.run(network, blank_memories(1, rooms), inputs, markov.Tables.of(rooms))
        for found, expected in zip(SectionNetwork(rooms).run(features), trained, strict=False):
            assert found == pytest.approx(expected[:, 0].exp().detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("rooms", [1, 3, 13])
def test_moving_one_person_agrees_with_brute_force(rooms):
    rng, every, tables = np.random.default_rng(rooms), listed(rooms), markov.Tables.of(rooms)
    odds, moves = rng.random(len(every)), np.r_[rng.random((rooms + 2, rooms + 2)), np.zeros((1, rooms + 2))]
    expected = dict.fromkeys(every, 0.0)
    for seating, chance in zip(every, odds, strict=True):
        for source, goal in product(set(seating), range(rooms + 2)):
            after = [*seating, goal]
            after.remove(source)
            expected[tuple(sorted(after))] += chance * moves[goal, source]
    found = markov.one_moved(torch.tensor(odds), torch.tensor(moves), tables.joined, tables.parted)
    assert found.tolist() == pytest.approx([*expected.values()])


def test_a_batch_names_the_true_seating(monkeypatch):
    monkeypatch.setattr(batches, "MOST_LANES", 4)
    with ThreadPoolExecutor(1) as simulator:
        lanes = batches.Lanes(batches.SIZES.index(15), 0, simulator)
        batch = lanes.next()
        simulator.shutdown(cancel_futures=True)
    seated = batch.seatings >= 0
    assert torch.equal(seated, batch.counts.sum(-1) <= 3) and batch.counts[seated].any()
    counts = lanes.tables.at_least[batch.seatings[seated]].view(-1, 15 + 3, MOST_PEOPLE).sum(-1)[:, :15]
    assert torch.equal(counts.long(), batch.counts[seated])


@pytest.mark.parametrize("rooms", [1, 7])
def test_steps_give_the_same_bits_however_many_are_run_at_once(rooms):
    features, singly = Features(*episode(2, rooms, 50)[:3]), SectionNetwork(rooms)
    steps = [singly.run(Features(*(part[None] for part in step))) for step in zip(*features, strict=True)]
    assert all(map(np.array_equal, SectionNetwork(rooms).run(features), map(np.concatenate, zip(*steps, strict=True))))


def test_training_that_is_broken_off_ends_as_if_it_were_not(tmp_path, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(recipe, "SIZES", batches.SIZES[:2])
    monkeypatch.setattr(batches, "MOST_LANES", 2)
    monkeypatch.setattr(recipe, "CHECKPOINT_EVERY", 2)
    share = 4 / recipe.UPDATES
    whole = recipe.train(tmp_path / "whole", share, 0, print)
    with pytest.raises(KeyboardInterrupt):
        recipe.train(tmp_path / "broken", share, 0, stop)
    resumed = recipe.train(tmp_path / "broken", share, 0, (lines := []).append)
    assert len(lines) == 1 and all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_the_command_writes_weights_and_a_log(pirtrack, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "MOST_LANES", 2)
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

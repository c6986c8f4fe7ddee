"""PIRILS, sections 3.3 and 4.2: the network's training, with the paper's layers and hyperparameters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

UNITS = 128
DROPOUT = 0.1
BATCH = 4
EPOCHS = 50


class Network(nn.Module):
    """`papers.pirils_classifier.logits`, with dropout. It starts from Keras's default weights, as the paper's does."""

    def __init__(self, bins: int, classes: int) -> None:
        super().__init__()
        self.lstm = nn.Linear(bins, 3 * UNITS)
        self.dense = nn.Linear(UNITS, UNITS)
        self.softmax = nn.Linear(UNITS, classes)
        for layer in (self.lstm, self.dense, self.softmax):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, histograms: torch.Tensor) -> torch.Tensor:
        i, g, o = self.lstm(histograms).chunk(3, dim=1)
        h = o.sigmoid() * (i.sigmoid() * g.tanh()).tanh()
        return self.softmax(self.dense(torch.dropout(h, DROPOUT, self.training)).relu())


def train(
    histograms: np.ndarray, labels: np.ndarray, classes: int, epochs: int, seed: int
) -> Iterator[dict[str, np.ndarray]]:
    """The weights after each epoch."""
    inputs, targets = torch.from_numpy(histograms), torch.from_numpy(labels)
    with torch.random.fork_rng([]), _one_fast_thread():
        torch.manual_seed(seed)
        network = Network(inputs.shape[1], classes)
        adam = torch.optim.Adam(network.parameters(), lr=0.001, betas=(0.9, 0.99), eps=1e-7, fused=True)
        for _ in range(epochs):
            for batch in torch.randperm(len(inputs)).split(BATCH):
                adam.zero_grad()
                nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
                adam.step()
            yield {name: array.numpy().copy() for name, array in network.state_dict().items()}


@contextmanager
def _one_fast_thread() -> Iterator[None]:
    """Batches of four gain nothing from threads, and Adam's moments for idle units decay into slow denormals."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)

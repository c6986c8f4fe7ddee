"""PIRILS, section 3.3: the trained network, run with numpy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from pirtrack.papers.pirils.features import Quantiser

NO_TARGET = -1
LAYERS = ("lstm", "dense", "softmax")


def logits(weights: Mapping[str, np.ndarray], histograms: np.ndarray) -> np.ndarray:
    """What the softmax is given. Axes: (record, class).

    The LSTM makes one step from a zero state, in which its forget gate and recurrent weights multiply zeros:
    h = sigmoid(o) tanh(sigmoid(i) tanh(g)).
    """

    def layer(name: str, values: np.ndarray) -> np.ndarray:
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    i, g, o = np.split(layer("lstm", histograms), 3, axis=1)
    h = np.tanh(np.tanh(g) / (1 + np.exp(-i))) / (1 + np.exp(-o))
    return layer("softmax", np.maximum(layer("dense", h), 0))


class Classifier(NamedTuple):
    """Everything that PIRILS learns about one room."""

    quantiser: Quantiser
    weights: Mapping[str, np.ndarray]
    classes: np.ndarray
    """The cell of each target, then NO_TARGET. Axes: (class, target)."""
    centres: np.ndarray
    """Axes: (cell, x or y)."""

    @property
    def counts(self) -> np.ndarray:
        """The number of people in each class."""
        return (self.classes != NO_TARGET).sum(axis=1)

    def classify(self, histograms: np.ndarray, people: int | None = None) -> np.ndarray:
        """The likeliest class of each record, among those with this many people. Axes: (record, target)."""
        scores = logits(self.weights, histograms)
        if people is not None:
            scores[:, self.counts != people] = -np.inf
        return self.classes[scores.argmax(axis=1)]

    def cells(self, records: np.ndarray, people: int | None = None) -> np.ndarray:
        return self.classify(self.quantiser.histograms(records), people)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        named = {**self.quantiser._asdict(), **self.weights, "classes": self.classes, "centres": self.centres}
        return {prefix + name: array for name, array in named.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        names = [f"{layer}.{part}" for layer in LAYERS for part in ("weight", "bias")]
        return cls(
            Quantiser(*(arrays[prefix + name] for name in Quantiser._fields)),
            {name: arrays[prefix + name] for name in names},
            arrays[prefix + "classes"],
            arrays[prefix + "centres"],
        )

"""PIRILS, section 4: the cross-validation and the evaluation, and the same with other window lengths."""

from __future__ import annotations

import math
import operator
import time
from collections import deque
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from pirtrack.papers.pirils.classifier import Classifier, logits
from pirtrack.papers.pirils.features import RATE_HZ, WINDOW
from pirtrack.papers.pirils.fitting import Examples, augmented, learn
from pirtrack.papers.pirils.network import train
from pirtrack.parallel import Workers
from pirtrack.progress import Progress

FOLDS = 5


class Validation(StrEnum):
    PLAIN = "Without Shuffle Sampling"
    LEAKING = "Shuffle Sampling before the split, as in the paper"
    SEALED = "Shuffle Sampling inside each fold"


class Split(NamedTuple):
    train: tuple[np.ndarray, np.ndarray]  # histograms and labels
    test: tuple[np.ndarray, np.ndarray]


class Fit(NamedTuple):
    loss: float
    accuracy: float
    unordered_accuracy: float
    """The right cells, whoever is in which."""


class Training(NamedTuple):
    curves: dict[Validation, np.ndarray]
    """Axes: (fold, epoch, train or test, field of Fit)."""
    classifiers: dict[int, Classifier]
    """By window length."""


def folds(labels: np.ndarray, seed: int) -> np.ndarray:
    """The fold of each record. Each label's records are dealt out evenly."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return np.argsort(order) % FOLDS


def split(examples: Examples, validation: Validation, fold: int, seed: int) -> Split:
    _, labels = examples.labels()
    if validation is Validation.LEAKING:
        histograms, labels = augmented(examples.quantiser().histograms(examples.samples), labels, seed)
        held = folds(labels, seed) == fold
    else:
        held = folds(labels, seed) == fold
        histograms = examples.only(~held).quantiser().histograms(examples.samples)
    rest = histograms[~held], labels[~held]
    return Split(augmented(*rest, seed) if validation is Validation.SEALED else rest, (histograms[held], labels[held]))


def _curve(examples: Examples, validation: Validation, fold: int, epochs: int, seed: int) -> np.ndarray:
    classes, parts = np.sort(examples.labels()[0], axis=1), split(examples, validation, fold, seed)

    def fit(weights: dict[str, np.ndarray], histograms: np.ndarray, labels: np.ndarray) -> Fit:
        scores = log_softmax(logits(weights, histograms), axis=1)
        found = scores.argmax(axis=1)
        same_cells = (classes[found] == classes[labels]).all(axis=1)
        return Fit(-scores[np.arange(len(labels)), labels].mean(), np.mean(found == labels), same_cells.mean())

    epochs_weights = train(*parts.train, len(classes), epochs, seed * FOLDS + fold)
    return np.array([[fit(weights, *part) for part in parts] for weights in epochs_weights])


def with_window(examples: Examples, window: int) -> Examples:
    """Records cut short, or lengthened with the records that come next under the same label."""
    _, labels = examples.labels()
    following = np.arange(len(labels))
    for label in np.unique(labels):
        following[labels == label] = np.roll(following[labels == label], -1)
    parts = [examples.samples]
    while len(parts) < math.ceil(window / WINDOW):
        parts.append(parts[-1][following])
    return examples._replace(samples=np.concatenate(parts, axis=1)[:, :window])


def _classifier(examples: Examples, window: int, epochs: int, seed: int) -> Classifier:
    return deque(learn(with_window(examples, window), epochs, seed), maxlen=1).pop()


def train_all(
    examples: Examples, windows: Sequence[int], epochs: int, seed: int, workers: Workers, progress: Progress
) -> Training:
    jobs: list[Callable[[], Any]] = [
        *(partial(_curve, examples, way, fold, epochs, seed) for way in Validation for fold in range(FOLDS)),
        *(partial(_classifier, examples, window, epochs, seed) for window in windows),
    ]
    results = list(workers.map(operator.call, jobs, progress))
    curves = {way: np.array(results[n * FOLDS : (n + 1) * FOLDS]) for n, way in enumerate(Validation)}
    return Training(curves, dict(zip(windows, results[-len(windows) :], strict=True)))


def response_times(classifier: Classifier, records: np.ndarray) -> tuple[float, float, float]:
    """Seconds to collect one record, to preprocess it, and to run the network. The last two are medians."""
    times = []
    for record in records:
        start = time.perf_counter()
        histogram = classifier.quantiser.histograms(record[None])
        middle = time.perf_counter()
        classifier.classify(histogram)
        times.append((middle - start, time.perf_counter() - middle))
    preprocessing, network = np.median(times, axis=0).tolist()
    return records.shape[1] / RATE_HZ, preprocessing, network

"""Simulated analog rooms: evenings of sitting, short visits, walkers, nuisances, and the worth of the confidence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks import Figure
from pirtrack import Site, Tracker, load_site
from pirtrack.evaluation.scores import Scores, score
from pirtrack.simulation.world import World

HOLDS_S = (15, 30, 60, 120, 240, 480, 960)
THRESHOLDS = (0.02, 0.04, 0.08, 0.16)
"""Of the timer, as shares of full scale."""


class Run(NamedTuple):
    scores: Scores
    confidence: np.ndarray  # at each time of the truth
    right: np.ndarray
    timers: list[float]  # the share of right occupancy for each setting of a timer


def watch(world: World, seconds: float, people: int | None = None) -> Run:
    readings, truth = world.advance(seconds)
    found = list(Tracker(world.site, people).track([readings]))
    times, counts = np.array([frame.time for frame in truth]), np.array([len(frame.people) for frame in truth])
    shown = [found[index] for index in np.maximum(np.searchsorted([f.time for f in found], times, "right") - 1, 0)]
    clocks, values = zip(*readings.signals.values(), strict=True)
    swing = np.abs(values - np.median(values, axis=1, keepdims=True)).max(axis=0) / 1023
    fired = [np.r_[-np.inf, clocks[0][swing > threshold]] for threshold in THRESHOLDS]
    silences = [times - each[each.searchsorted(times, "right") - 1] for each in fired]
    timers = [float(np.mean((silence < hold) == (counts > 0))) for silence in silences for hold in HOLDS_S]
    right = counts == [len(frame.people) for frame in shown]
    return Run(score(truth, found), np.array([frame.confidence for frame in shown]), right, timers)


def disturbed(site: Site, seed: int, kind: str) -> World:
    world = World(site, seed, rate=25)
    world.add_nuisance(kind)
    return world


def run(quick: bool) -> Iterator[Figure]:
    seeds, minute = (range(100, 101), 2) if quick else (range(100, 104), 60)
    counted: list[Run] = []
    for example in ("ceiling", "wall"):
        site, column = load_site(example), example.capitalize()
        evenings = [watch(World(site, seed, rate=25).populate(3, evening=True), 45 * minute) for seed in seeds]
        visits = [watch(World(site, seed, rate=25).populate(3, visits=True), 8 * minute) for seed in seeds]
        counted += evenings + visits
        for name, runs in (("Evenings", evenings), ("Visits", visits)):
            error, count, occupancy = np.nanmean([each.scores[:3] for each in runs], axis=0)
            detail = column if runs is evenings else ""
            yield Figure(f"{name}: right count", count, "%", column)
            yield Figure(f"{name}: right occupancy", occupancy, "%", detail)
            yield Figure("The best timer's", np.mean([each.timers for each in runs], axis=0).max(), "%", detail)
            yield Figure(f"{name}: error, m", error, "", detail)
        for people in (1, 2, 3):
            walks = [watch(World(site, seed).populate(people), 2 * minute, people) for seed in seeds]
            yield Figure(f"{people} walking: error, m", np.mean([each.scores.mean_error for each in walks]), "", column)
        for kind in ("cat", "fan", "curtain", "sunlight"):
            runs = [watch(disturbed(site, seed, kind), (8 if kind == "cat" else 2) * minute) for seed in seeds]
            fooled = 1 - np.mean([each.scores.occupancy_accuracy for each in runs])
            yield Figure(f"{kind.capitalize()} counted", fooled, "%", column if kind == "cat" else "")
    confidence, right = (np.concatenate([getattr(each, name) for each in counted]) for name in ("confidence", "right"))
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.97), (0.97, 1)):
        if (band := (low < confidence) & (confidence <= high)).any():
            name = f"Right at a confidence of {confidence[band].mean():.2f} ({band.mean():.0%} of the time)"
            yield Figure(name, right[band].mean(), "%")

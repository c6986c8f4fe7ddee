"""Simulated analog rooms: whether the confidence means what it says, and what else is taken for a person."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks import Figure
from benchmarks._simulated import confidence_bands, fooled_by_nuisances, watch
from pirtrack import load_site
from pirtrack.simulation.world import World


def run(quick: bool) -> Iterator[Figure]:
    seeds, seconds = (1, 20) if quick else (5, 600)
    for example in ("ceiling", "wall"):
        site = load_site(example)
        worlds = (World(site, seed).populate(people, visits=True) for people in (1, 3) for seed in range(seeds))
        yield from confidence_bands(example, (watch(world, seconds) for world in worlds))
        yield from fooled_by_nuisances(site, seeds, seconds)

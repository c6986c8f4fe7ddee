"""Simulated signals beside real ones: spectrum, noise and clipping. A full run redraws docs/images/realism.png."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import welch

from benchmarks import SHARED_DATA, Figure
from pirtrack import Site, load_site
from pirtrack.plotting.canvas import COLOURS, picture
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.habits import wandering
from pirtrack.simulation.world import World

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "realism.png"
RATE, WINDOW = 25, 128


class Signs(NamedTuple):
    """Of signals scaled so that their extremes are one apart."""

    active: np.ndarray  # power by frequency
    quiet: np.ndarray
    levels: np.ndarray  # the active samples
    clipped: float
    slow: float  # the share of active power under 1.75 Hz


HERTZ = np.fft.rfftfreq(WINDOW, 1 / RATE)


def signs(signals: list[np.ndarray]) -> Signs:
    """Active and quiet are the loudest quarter and the stillest tenth of five-second windows."""
    windows = np.array([each[start : start + WINDOW] for each in signals for start in range(0, len(each) - WINDOW, 32)])
    windows = (windows - windows.min()) / np.ptp(windows)
    windows = windows[windows.std(axis=1).argsort()]
    active, quiet = windows[-len(windows) // 4 :], windows[: len(windows) // 10]
    power, noise = (welch(each, RATE, nperseg=WINDOW)[1].mean(axis=0) for each in (active, quiet))
    return Signs(
        power, noise, active.ravel(), np.mean(np.abs(active - 0.5) > 0.48), power[HERTZ < 1.75].sum() / power.sum()
    )


def on_grid(times: pd.Series, values: pd.Series) -> np.ndarray:
    return np.interp(np.arange(times.min(), times.max(), 1 / RATE), times, values)


def simulated_hallway(seed: int) -> Signs:
    fan = {"id": "s", "kind": "analog", "room": "r", "position": (4, 0, 1), "heading": 90}
    site = Site.model_validate({"room": [{"name": "r", "outline": [(0, 0), (8, 0), (8, 6), (0, 6)]}], "sensor": [fan]})
    world = World(site, seed, rate=RATE, variety=1)
    walker = world.add_person(start=Spot("r", 0.1, 3))
    for turn in range(12):
        walker.wait(12)
        walker.go_to(Spot("r", 0.1 if turn % 2 else 7.9, 3))
    return signs([world.sense(walker.time).shares["s"]])


def simulated_ceiling(seed: int) -> Signs:
    world = World(load_site("ceiling"), seed, rate=RATE, variety=1)
    world.add_person(wandering(0.3, 20))
    return signs(list(world.sense(300).shares.values()))


def run(quick: bool) -> Iterator[Figure]:
    if not SHARED_DATA.is_dir():
        print("  skipped: needs the hallway and ceiling-module recordings; docs/simulator.md says where they are from")
        return
    hallway = [pd.read_csv(path) for path in sorted((SHARED_DATA / "real/hallway").glob("*.csv"))]
    modules = [pd.read_csv(path) for path in sorted((SHARED_DATA / "real/ceiling-modules").glob("*.csv"))]
    channels = [on_grid(each.timestamp_unix, each[name]) for each in modules for name in each if name.startswith("PIR")]
    seeds = range(2 if quick else 24)
    cases = {
        "Hallway, one wall sensor": (
            signs([on_grid(t.time, t.pir) for t in hallway]),
            [*map(simulated_hallway, seeds)],
        ),
        "Ceiling modules": (signs(channels), [*map(simulated_ceiling, seeds)]),
    }
    for name, (real, simulated) in cases.items():
        for label, value_of in (
            ("power under 1.75 Hz", lambda each: each.slow),
            ("active samples at a rail", lambda each: each.clipped),
            ("noise, % of the span", lambda each: 100 * np.sqrt(each.quiet.sum() * HERTZ[1])),
        ):
            yield Figure(f"{name}: {label}, real", value_of(real))
            for part, value in zip(
                ("least", "median", "most"), np.quantile([*map(value_of, simulated)], [0, 0.5, 1]), strict=True
            ):
                yield Figure(f"{name}: {label}, simulated, {part}", value)
    if not quick:
        draw(cases)


def draw(cases: dict[str, tuple[Signs, list[Signs]]]) -> None:
    with picture(PICTURE, 9, 5) as figure:
        for (name, (real, simulated)), row in zip(cases.items(), figure.subplots(2, 3), strict=True):
            for each in [*simulated, real]:
                style = (
                    {"color": COLOURS[4], "lw": 2} if each is real else {"color": COLOURS[0], "lw": 0.6, "alpha": 0.35}
                )
                row[0].loglog(HERTZ[1:-1], each.active[1:-1], **style)
                row[1].loglog(HERTZ[1:-1], each.quiet[1:-1], **style)
                row[2].stairs(*np.histogram(each.levels, 25, density=True), **style, baseline=None)
            row[0].set(title=f"{name}: walking", xlabel="Hz", ylabel="power per Hz")
            row[1].set(title="at rest", xlabel="Hz")
            row[2].set(title="levels while walking", xlabel="from rail to rail", yscale="log")
            for axis in (row[0].xaxis, row[1].xaxis, *(axes.yaxis for axes in row)):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        figure.legend(row[0].lines[-2:], ["simulated hardware, 24 draws", "real"], loc="outside lower center", ncols=2)

"""`pirtrack report`: its error on a simulated office, and its cost on a made-up log of 200 rooms."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import SHARED_DATA, Figure
from benchmarks._processes import PANDAS, PIRTRACK, cost

ROOMS, ROOMS_PER_CORRIDOR = 200, 20
OFFICE = "Error in occupied hours"
LOGS = {"a busy fortnight": (14, 0.7), "a sparse fortnight": (14, 0.05), "a sparse year": (365, 0.05)}
"""Their days, and the share of the rooms that are used on a weekday."""
TIMERS_MIN = (0, 1, 2, 5, 10, 15, 30)
MONDAY = np.datetime64("2026-01-05T00:00:00.000")


def covered_hours(starts: pd.Series, ends: pd.Series) -> float:
    """The length of the union of these intervals."""
    order = starts.argsort().to_numpy()
    starts, reached = starts.iloc[order].reset_index(drop=True), ends.iloc[order].cummax().reset_index(drop=True)
    return (reached - starts.clip(lower=reached.shift().fillna(starts))).sum() / pd.Timedelta(hours=1)


def office(folder: Path, scratch: Path) -> Iterator[Figure]:
    """The error is the sum of each room's error in occupied hours, over all occupied hours."""
    stays = pd.read_csv(folder / "truth.csv", parse_dates=["start", "end"]).query("room != 'outside'")
    true = pd.Series({room: covered_hours(own.start, own.end) for room, own in stays.groupby("room")})

    def error(hours: pd.Series) -> float:
        return hours.sub(true, fill_value=0).abs().sum() / true.sum()

    seconds, _ = cost(PIRTRACK, "report", folder / "site.toml", folder / "history.csv", "-o", scratch / "office.csv")
    found = pd.read_csv(scratch / "office.csv").set_index("room").occupied_hours
    yield Figure(OFFICE, error(found), "%", "pirtrack")
    yield Figure("the office: hours found, of the true ones", found.sum() / true.sum(), "%")
    log = pd.read_csv(folder / "history.csv", parse_dates=["last_changed"]).sort_values("last_changed")
    log["until"] = log.groupby("entity_id").last_changed.shift(-1)
    log["room"] = log.entity_id.str.extract(r"\.(.*)_motion")
    rooms = [*log.query("state == 'on'").dropna().groupby("room")]
    errors = [
        error(
            pd.Series({room: covered_hours(on.last_changed, on.until + pd.Timedelta(minutes=m)) for room, on in rooms})
        )
        for m in TIMERS_MIN
    ]
    yield Figure(OFFICE, min(errors), "%", "timer")
    yield Figure(
        "the office: CPU against reading the log with pandas", seconds / cost(PANDAS, folder / "history.csv")[0], "x"
    )


def write_building(folder: Path, days: int, used: float) -> int:
    """A room that is used on a weekday fires every few minutes, for some hours. Returns the log's rows."""
    random, rows = np.random.default_rng(0), 0
    ways_out = [f"r{n - n % ROOMS_PER_CORRIDOR}" if n % ROOMS_PER_CORRIDOR else "outside" for n in range(ROOMS)]
    site = [
        f'[[room]]\nname = "r{n}"\nfloor = {n // ROOMS_PER_CORRIDOR}\n'
        f'[[door]]\njoins = ["r{n}", "{beyond}"]\n'
        f'[[sensor]]\nid = "PIR {n}"\nkind = "binary"\nroom = "r{n}"\n'
        for n, beyond in enumerate(ways_out)
    ]
    (folder / "site.toml").write_text("".join(site))
    with (folder / "log.csv").open("w") as file:
        file.write("Timestamp,Point Name,Value\n")
        for room in range(ROOMS):
            for day in (day for day in range(days) if day % 7 < 5 and random.random() < used):
                steps = np.column_stack([random.exponential(200, 60) + 5, random.exponential(60, 60) + 60]).ravel()
                times = 86_400 * day + random.uniform(7, 12) * 3600 + steps[: 2 * random.integers(10, 61)].cumsum()
                stamps = np.datetime_as_string(MONDAY + (1000 * times).astype(int)).tolist()
                file.writelines(f"{t},PIR {room},{('Occupied', 'Unoccupied')[k % 2]}\n" for k, t in enumerate(stamps))
                rows += len(stamps)
    return rows


def on_a_terminal(*words: object) -> tuple[float, float, np.ndarray]:
    """A command's CPU seconds and megabytes, and rows of the time and the percentage that its progress bar showed."""
    screen, terminal = os.openpty()

    def watch() -> np.ndarray:
        shown = []
        with suppress(OSError):  # the terminal has closed
            while drawn := os.read(screen, 4096):
                shown += [(time.monotonic(), int(percent)) for percent in re.findall(rb"(\d+)%", drawn)]
        return np.array(shown)

    with ThreadPoolExecutor() as pool, os.fdopen(screen):
        watching = pool.submit(watch)
        with os.fdopen(terminal):
            seconds, megabytes = cost(PIRTRACK, *words, stderr=terminal)
        return seconds, megabytes, watching.result()


def run(quick: bool) -> Iterator[Figure]:
    if not sys.platform.startswith("linux"):
        print("  skipped: peak memory is read from /proc")
        return
    with TemporaryDirectory() as name:
        folder = Path(name)
        if (shared := SHARED_DATA / "simulated/weeks/office").is_dir():
            yield from office(shared, folder)
        else:
            print("  the office is skipped: it needs recordings that may not be passed on with the project")
        for label, (days, used) in ({"a sparse week": (7, 0.05)} if quick else LOGS).items():
            rows, label = write_building(folder, days, used), f"{ROOMS} rooms, {label}"
            seconds, megabytes, bar = on_a_terminal(
                "report", folder / "site.toml", folder / "log.csv", "-o", folder / "r.html"
            )
            yield Figure(label, rows, "", "Rows")
            yield Figure(label, seconds, "s", "CPU")
            yield Figure(label, megabytes, "MB", "Memory")
            quarters = np.interp(np.linspace(bar[0, 0], bar[-1, 0], 5), *bar.T)
            yield Figure(f"{label}: the bar at each quarter of the time", ", ".join(f"{p:.0f}%" for p in quarters))

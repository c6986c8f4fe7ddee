"""Two simulated people in a site, shown live or as a picture."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pirtrack.formats.site_file import load_site, site_path
from pirtrack.frames import Frame
from pirtrack.progress import Progress
from pirtrack.simulation.habits import AWAY
from pirtrack.simulation.walker import Habit, Walker
from pirtrack.simulation.world import World
from pirtrack.tracking.tracker import Tracker

if TYPE_CHECKING:
    from pirtrack.evaluation.scores import Scores

SCORED_S = 180
DRAWN_S = 40
"""Longer paths are a tangle."""


def _pottering(rooms: Sequence[str]) -> Habit:
    """Move about each of these rooms in turn, for half a minute or so."""

    def plan(walker: Walker) -> Iterator[None]:
        for room in cycle(rooms):
            leaving = walker.time + walker.rng.uniform(20, 40)
            while walker.time < leaving:
                walker.go_to(walker.floor.random_spot(room, walker.rng))
                walker.wait(max(0.01, walker.rng.uniform(-6, 3)))
                yield

    return plan


def _populate(world: World) -> None:
    """One person stays where there are positions to see. The other comes home, and goes through the site."""
    rooms, rng = [room.name for room in reversed(world.site.rooms)], world.dice.rng
    home = next(iter(world.site.analog_rooms), rooms[-1])
    world.add_person(_pottering([home]), world.floor.random_spot(home, rng))
    world.add_person(_pottering(rooms), AWAY if world.floor.doors_between(AWAY.room, rooms[0], rng) else None)


def run_picture(example: str, picture: Path, seed: int, progress: Progress) -> Scores:
    from pirtrack.evaluation.scores import score
    from pirtrack.plotting.canvas import check_picture_path
    from pirtrack.plotting.tracks import plot_tracks

    check_picture_path(picture)
    site = load_site(example)
    world, tracker = World(site, seed), Tracker(site)
    _populate(world)
    truth, found = list[Frame](), list[Frame]()
    for readings, frames in world.run(SCORED_S, stretch_s=10):
        truth += frames
        found += tracker.update(readings)
        progress(world.elapsed / SCORED_S)
    found += tracker.finish()
    drawn, true = ([frame for frame in frames if frame.time < DRAWN_S] for frames in (found, truth))
    plot_tracks(site, drawn, picture, true)
    return score(truth, found)


def run_page(example: str, port: int, browser: bool, seed: int) -> None:
    """Serve a copy of the site, so that the editor can be tried freely, until the process is told to stop."""
    from pirtrack.server.running import serve
    from pirtrack.server.service import Service
    from pirtrack.server.sources.feeds import Simulation
    from pirtrack.server.troubles import log

    def ready(url: str) -> None:
        log.info("Open that address to watch. Ctrl-C ends the demo.")
        # Without a screen, Linux would start a text browser in this terminal.
        screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
        if browser and screen:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    load_site(source := site_path(example))  # so that a mistake is reported with this file's name, not the copy's
    with TemporaryDirectory(prefix="pirtrack-demo-") as folder:
        site = shutil.copyfile(source, Path(folder) / source.name)
        serve(Service(site, Path(folder) / "data", Simulation(seed, _populate)), port=port, ready=ready)

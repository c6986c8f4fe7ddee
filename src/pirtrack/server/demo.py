"""Two simulated people in a site, shown live or as a picture."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pirtrack.formats.site_file import load_site, site_path
from pirtrack.frames import Frame
from pirtrack.progress import Progress
from pirtrack.server.demo_people import enrolled, populate
from pirtrack.simulation.world import World
from pirtrack.tracking.tracker import Tracker

if TYPE_CHECKING:
    from pirtrack.evaluation.scores import Scores

SCORED_S = 180
DRAWN_S = 40
"""Longer paths are a tangle."""


def run_picture(example: str, picture: Path, seed: int, progress: Progress) -> Scores:
    from pirtrack.evaluation.scores import score
    from pirtrack.plotting.canvas import check_picture_path
    from pirtrack.plotting.tracks import plot_tracks

    check_picture_path(picture)
    site = load_site(example)
    world, tracker = World(site, seed), Tracker(site)
    populate(world)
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

    original = load_site(source := site_path(example))  # so that a mistake is reported with this file's name
    with TemporaryDirectory(prefix="pirtrack-demo-") as folder:
        site = shutil.copyfile(source, Path(folder) / source.name)
        enrolled(original, seed).save(gallery := Path(folder) / "people.gallery")
        service = Service(site, Path(folder) / "data", Simulation(seed, populate), gallery=gallery)
        serve(service, port=port, ready=ready)

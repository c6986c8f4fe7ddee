"""`pirtrack serve` on one analog room behind a serial port: its delay and its cost (simulated signals)."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from websockets.sync.client import connect

from benchmarks import Figure
from benchmarks._live import Board, Server
from pirtrack.formats.site_file import load_site
from pirtrack.server.history.database import FILE_NAME
from pirtrack.server.history.reader import History
from pirtrack.server.history.retention import DAY_S, Retention
from pirtrack.server.history.writer import HistoryWriter
from pirtrack.server.service import LOOK_AHEAD_S
from pirtrack.simulation.world import World

WARM_UP_S = 5
ROW = "Serving an analog room"


def run(quick: bool) -> Iterator[Figure]:
    seconds = WARM_UP_S + (8 if quick else 120)
    walk, _ = World(load_site("ceiling"), seed=5).populate(2).advance(seconds)
    with TemporaryDirectory() as name:
        folder, received = Path(name), []
        with (
            Board(folder / "port") as board,
            Server(folder, "ceiling", "--serial", folder / "port") as server,
            connect(server.socket_url, proxy=None) as socket,
            ThreadPoolExecutor() as pool,
        ):
            server.get("health")
            playing, began = pool.submit(board.play, walk), time.time()
            while time.time() < began + WARM_UP_S:
                socket.recv(30)
            cpu, measured_from = server.cpu_seconds(), time.time()
            while time.time() < began + seconds - 1:
                moment, arrival = json.loads(socket.recv(30))["time"], time.time()
                received.append((moment, arrival, (History(folder / "data").span() or (0, 0))[1]))
            share = (server.cpu_seconds() - cpu) / (time.time() - measured_from)
            megabytes, sent = server.megabytes(), np.array(playing.result())
            server.stop()
        times, arrivals, committed = np.array(received).T
        # From when the board wrote the first line that lies past the look-ahead.
        waits = arrivals - sent[np.minimum(sent.searchsorted(times + LOOK_AHEAD_S), len(sent) - 1)]
        yield Figure(ROW, 1000 * float(np.median(arrivals - times)), "ms", "Median delay")
        yield Figure("delay, 99th percentile", 1000 * float(np.percentile(arrivals - times, 99)), "ms")
        yield Figure("delay beyond the 0.5 s look-ahead, 99th percentile", 1000 * float(np.percentile(waits, 99)), "ms")
        yield Figure("readings that a kill would lose, at worst", float((arrivals - committed).max()), "s")
        yield Figure(ROW, share, "%", "Of a core")
        yield Figure(ROW, megabytes, "MB", "Memory")
        HistoryWriter(folder, Retention()).database.close()
        grown = (folder / "data" / FILE_NAME).stat().st_size - (folder / FILE_NAME).stat().st_size
        yield Figure("history of a room that is never empty", grown / seconds * DAY_S / 1e6, "MB a day")

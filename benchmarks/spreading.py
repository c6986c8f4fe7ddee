"""An archive and a sweep in one process, on every core, and on a Dask cluster of as many workers (simulated)."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster
from joblib import cpu_count

from benchmarks import Figure, seconds
from pirtrack import load_site
from pirtrack.batch.archive import Settings, tracking_jobs
from pirtrack.batch.jobs import run_jobs
from pirtrack.evaluation.simulated_run import SimulatedRun
from pirtrack.formats.clock import Clock, TimeOptions
from pirtrack.formats.recording_writer import write_recording
from pirtrack.parallel import EVERY_CORE, THIS_PROCESS, Workers
from pirtrack.simulation.world import World


def run(quick: bool) -> Iterator[Figure]:
    site, cores, length = load_site("ceiling"), cpu_count(), 10 if quick else 600
    runs = [SimulatedRun(site, 2, seed, length) for seed in range(4 * cores)]
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with TemporaryDirectory() as name, LocalCluster(n_workers=cores, threads_per_worker=1, **addresses) as cluster:
        for each in runs:
            stream = (readings for readings, _ in World(site, each.seed).populate(2).run(length))
            with Path(name, f"{each.seed}.csv").open("w") as file:
                write_recording(file, stream, [sensor.id for sensor in site.sensors], Clock())
        jobs = tracking_jobs(Settings(site), [Path(name)], Path(name, "tracks"), TimeOptions())
        tasks = {
            "archive": lambda workers: list(run_jobs(jobs, Path(name, "tracks"), workers)),
            "sweep": lambda workers: list(workers.map(SimulatedRun.scores, runs)),
        }
        spread = {f"{cores} cores": EVERY_CORE, f"{cores} Dask workers": Workers(scheduler=cluster.scheduler_address)}
        for task, work in tasks.items():
            alone = seconds(lambda work=work: work(THIS_PROCESS), 2)
            yield Figure(f"{task}, one process", len(runs) * length / alone, "times real time")
            for label, workers in spread.items():
                taken = seconds(lambda work=work, workers=workers: work(workers), 2)
                yield Figure(f"{task}, {label}, once they have started", alone / taken, "times as fast")

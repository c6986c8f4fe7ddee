import csv
import gzip
import os
import signal
import socket
import time
import warnings

import pytest

from pirtrack import InputError, InputWarning, load_site, parallel
from pirtrack.batch.archive import Settings, tracking_jobs
from pirtrack.batch.jobs import run_jobs, unfinished
from pirtrack.evaluation.simulated_run import SimulatedRun
from pirtrack.formats.clock import Clock, TimeOptions
from pirtrack.formats.recording_writer import write_recording
from pirtrack.parallel import THIS_PROCESS, Workers
from pirtrack.planning.plan import assess
from pirtrack.simulation.world import World

SITE = load_site("ceiling")


@pytest.fixture(params=["here", "cores", "cluster"])
def workers(request):
    if request.param == "cluster":
        return Workers(scheduler=request.getfixturevalue("cluster").address)
    return Workers(jobs=1 if request.param == "here" else 2)


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "logs/may").mkdir(parents=True)
    for seed, (name, opener) in enumerate({"a.csv": open, "may/b.csv.gz": gzip.open, "may/c.csv": open}.items()):
        with opener(tmp_path / "logs" / name, "wt") as file:
            write_recording(file, [World(SITE, seed).populate(1).advance(8)[0]], ["s1", "s2", "s3", "s4"], Clock())
    return tmp_path / "logs"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.csv") if path.is_file()}


def test_results_warnings_and_errors_come_in_order(workers, monkeypatch):
    def work(job):
        time.sleep(0.05 * (job == 0))
        warnings.warn(f"job {job}", InputWarning, stacklevel=1)
        if job == 5:
            raise InputError("job 5 is bad")
        return job * job

    monkeypatch.setattr(parallel, "MAX_JOBS_IN_FLIGHT", 3)
    shares = []
    with pytest.warns(InputWarning) as caught:
        assert list(workers.map(work, range(4), shares.append)) == [0, 1, 4, 9]
    assert [str(one.message) for one in caught if one.category is InputWarning] == [f"job {n}" for n in range(4)]
    assert shares == [0.25, 0.5, 0.75, 1]
    with warnings.catch_warnings(action="ignore"), pytest.raises(InputError, match="job 5 is bad"):
        list(workers.map(work, range(8)))


def test_plans_and_archives_are_the_same_wherever_they_run(workers, archive, tmp_path):
    assert assess(SITE, effort=0.05, workers=workers) == assess(SITE, effort=0.05, workers=THIS_PROCESS)
    for name, chosen in (("one", THIS_PROCESS), ("many", workers)):
        jobs = tracking_jobs(Settings(SITE, 1), [archive], tmp_path / name, TimeOptions())
        assert list(run_jobs(jobs, tmp_path / name, chosen)) == []
    assert contents(tmp_path / "one") == contents(tmp_path / "many")
    assert sorted(contents(tmp_path / "many")) == ["a.tracks.csv", "may/b.tracks.csv", "may/c.tracks.csv"]


def test_the_sweep_command_gives_the_same_table_on_a_cluster(pirtrack, cluster):
    words = ["sweep", "ceiling", "wall", "--people", "1-2", "--seeds", "3,7", "--seconds", 5, "--count-given"]
    rows = list(csv.DictReader(pirtrack(*words, "--scheduler", cluster.address).stdout.splitlines()))
    runs = [(site, people, seed) for site in ("ceiling", "wall") for people in (1, 2) for seed in (3, 7)]
    assert [(row["simulated_site"], int(row["people"]), int(row["seed"])) for row in rows] == runs
    here = [SimulatedRun(load_site(site), people, seed, 5).scores().mean_error for site, people, seed in runs]
    assert [float(row["mean_error"]) for row in rows] == [round(error, 4) for error in here]
    assert "give whole numbers" in pirtrack("sweep", "ceiling", "--people", "3-1", fails=True).stderr


def test_a_job_runs_again_when_its_worker_is_killed(cluster, tmp_path):
    def work(trial):
        if trial.seed == 3 and not (tmp_path / "busy").exists():
            (tmp_path / "draft").write_text(str(os.getpid()))
            (tmp_path / "draft").rename(tmp_path / "busy")
            time.sleep(250)
        return trial.run()

    trials = [SimulatedRun(SITE, 2, seed, 4) for seed in range(8)]
    results = Workers(scheduler=cluster.address).map(work, trials)
    first = next(results)
    while not (tmp_path / "busy").exists():
        time.sleep(0.02)
    (busy,) = (worker for worker in cluster.workers if str(worker.pid) == (tmp_path / "busy").read_text())
    busy.kill()
    assert [first, *results] == [trial.run() for trial in trials]
    assert len(cluster.client.nthreads()) == 1


def test_a_killed_local_process_and_an_absent_scheduler_are_named(monkeypatch):
    with pytest.raises(OSError, match="a worker process was killed"):
        list(Workers(jobs=2).map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2)))
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unused, pytest.raises(InputError, match="no Dask scheduler answers"):
        unused.bind(("127.0.0.1", 0))
        list(Workers(scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}").map(abs, [1]))


def test_batch_gives_what_track_does_and_goes_on_past_a_bad_recording(pirtrack, archive, tmp_path):
    (archive / "bad.csv").write_text("nothing,of,use\n")
    (archive / "a.truth.csv").write_text("time,track,x,y,room\n")
    words = ["batch", "ceiling", "logs", "-o", "out", "--people", 1, "--jobs", 1]
    error, summary = pirtrack(*words, fails=True).stderr.splitlines()
    assert "bad.csv" in error
    assert summary == "Tracked 3 of 4 recordings into out."
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [".made-from", "a.tracks.csv", "may"]
    assert (
        contents(tmp_path / "out")["a.tracks.csv"] == pirtrack("track", "ceiling", "logs/a.csv", "--people", 1).stdout
    )

    (archive / "bad.csv").write_bytes((archive / "a.csv").read_bytes())
    assert pirtrack(*words, "--resume").stderr == "Tracked 1 of 1 recordings into out; 3 had been before.\n"


def test_two_recordings_never_share_an_output(archive):
    (archive / "a.txt").touch()
    with pytest.raises(InputError, match="would both be tracked into"):
        tracking_jobs(Settings(SITE), [archive], archive, TimeOptions())


def test_a_result_is_made_again_when_anything_behind_it_has_changed(archive, tmp_path):
    def due(settings=Settings(SITE), times=TimeOptions()):  # noqa: B008
        return unfinished(tracking_jobs(settings, [archive], tmp_path / "out", times), tmp_path / "out")

    assert list(run_jobs(due(), tmp_path / "out", THIS_PROCESS)) == [] == due()
    assert len(due(Settings(SITE, people=2))) == len(due(times=TimeOptions(timezone="UTC"))) == 3
    assert len(due(Settings(SITE.model_copy(update={"sensors": SITE.sensors[:3]})))) == 3
    os.utime(archive / "a.csv", (0, 0))  # replaced by an older file
    (tmp_path / "out/may/c.tracks.csv").write_text("time\n")
    assert [job.name.name for job in due()] == ["a.csv", "c.csv"]


def test_batch_reports_on_each_building_of_a_campus_on_a_cluster(pirtrack, cluster, tmp_path):
    site = '[[room]]\nname = "lab"\n[[sensor]]\nid = "pir"\nkind = "presence"\nroom = "lab"\n'
    for name, hours in (("=north", 2), ("south", 5), ("west", None)):
        (building := tmp_path / "campus" / name).mkdir(parents=True)
        (building / "site.toml").write_text(site)
        if hours:
            (building / "a.csv").write_text("time,sensor,state\n2026-03-02 08:00:00,pir,off\n")
            (building / "b.csv").write_text(f"time,pir\n2026-03-02 08:30:00,on\n2026-03-02 {8 + hours}:30:00,off\n")
    words = ["batch", "campus", "-o", "out", "--scheduler", cluster.address]
    *_, error, summary = pirtrack(*words, fails=True).stderr.splitlines()
    assert "west: has no file" in error and summary == "Reported on 2 of 3 buildings into out."
    rows = list(csv.DictReader((tmp_path / "out/buildings.csv").read_text().splitlines()))
    assert [(row["building"], row["room"]) for row in rows] == [("'=north", "lab"), ("south", "lab")]
    alone = pirtrack("report", *(f"campus/south/{name}" for name in ("site.toml", "a.csv", "b.csv"))).stdout
    assert (tmp_path / "out/south.report.csv").read_text() == alone and (tmp_path / "out/south.report.html").exists()
    assert "0 of 1 buildings into out; 2 had" in pirtrack(*words, "--resume", fails=True).stderr
    assert "2 of 3 buildings" in pirtrack(*words, "--resume", "--work-hours", "9-17", fails=True).stderr

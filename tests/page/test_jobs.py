import os
import signal
import time
from pathlib import Path

import pytest

from benchmarks._live import eventually
from pirtrack.errors import InputError
from pirtrack.server.page.jobs import MAX_STARTS, Job, Jobs
from pirtrack.server.stored import store
from pirtrack.server.troubles import Troubles


def work(request, progress):
    progress(0.5)
    while "until" in request and not Path(request["until"]).exists():
        time.sleep(0.02)
    if "signal" in request:
        os.kill(os.getpid(), request["signal"])
    if "refuse" in request:
        raise InputError(request["refuse"])
    return request


@pytest.fixture
def reopen(tmp_path):
    """Stands for a start of the server."""
    opened = []

    def reopen():
        if opened:
            opened[-1].close()
        opened.append(Jobs(tmp_path / "jobs", work, Troubles()))
        return opened[-1]

    yield reopen
    opened[-1].close()


def states(jobs):
    return {job.owner: job.state for job in jobs.all()}


def test_jobs_take_turns_outlast_a_restart_and_end_once(reopen, tmp_path):
    jobs, gate = reopen(), {"until": str(tmp_path / "open")}
    jobs.submit("ann", gate)
    jobs.submit("bo", {"replaced": True})
    jobs.submit("bo", {"refuse": "no such room"})
    eventually(lambda: jobs.all()[0].progress == 0.5)
    assert states(jobs) == {"ann": "running", "bo": "waiting"}
    jobs = reopen()
    (tmp_path / "open").touch()
    eventually(lambda: states(jobs) == {"ann": "done", "bo": "failed"})
    found = [(job.starts, job.result, job.error) for job in reopen().all()]
    assert found == [(2, gate, None), (1, None, "no such room")]


def test_a_cancelled_job_stays_gone_and_one_that_was_told_to_stop_runs_again(reopen, tmp_path):
    jobs = reopen()
    endless = jobs.submit("ann", {"until": str(tmp_path / "never")})
    jobs.submit("bo", {"signal": signal.SIGTERM})
    jobs.remove(endless.id)
    eventually(lambda: states(jobs) == {"bo": "failed"})
    assert [(job.owner, job.starts) for job in reopen().all()] == [("bo", 2)]


def test_a_job_that_is_cut_off_again_and_again_is_named_as_lost(reopen, tmp_path):
    store(tmp_path / "jobs" / "a.json", Job(id="a", owner="ann", request={}, state="running", starts=MAX_STARTS))
    (tmp_path / "jobs" / "b.json").write_text('{"owner"')
    (job,) = reopen().all()
    assert job.state == "failed" and "is lost" in job.error
    assert len(list(tmp_path.glob("jobs/damaged/*b.json"))) == 1

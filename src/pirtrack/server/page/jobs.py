"""Long work that the server owns: it is stored, and is taken up again after a restart."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from pirtrack.errors import InputError
from pirtrack.progress import Progress
from pirtrack.server.data_folder import read_kept
from pirtrack.server.page.background import Background
from pirtrack.server.stored import store
from pirtrack.server.troubles import Troubles

MAX_JOBS = 20
MAX_STARTS = 3
"""Work that has been cut off this often may be what brings the machine down."""

Work = Callable[[dict[str, Any], Progress], dict[str, Any]]
"""From a request to its result, both fit for JSON. It is pickled, so it is a module's function or a partial of one."""


class Job(BaseModel):
    version: Literal[1] = 1
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    asked: float = Field(default_factory=time.time)
    owner: str
    request: dict[str, Any]
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    starts: int = 0
    progress: float = 0.0
    result: dict[str, Any] | None = None
    error: str | None = None
    dismissed: bool = False
    """Its result has been taken or turned down. It stays until its owner's next job, so that this can be undone."""

    @property
    def ended(self) -> bool:
        return self.state in ("done", "failed")


class Jobs:
    """The jobs of one kind, which run one at a time. Each owner has one, which only their next replaces."""

    def __init__(self, folder: Path, work: Work, troubles: Troubles) -> None:
        self._folder, self._work, self._troubles = folder, work, troubles
        self._lock, self._closed = threading.RLock(), False
        self._running: tuple[Job, Background] | None = None
        found = [job for path in folder.glob("*.json") if (job := read_kept(path, Job.model_validate_json))]
        self._jobs = {job.id: job for job in sorted(found, key=lambda job: job.asked)}
        for job in (job for job in found if not job.ended):
            job.state = "waiting"
            if job.starts >= MAX_STARTS:
                job.state, job.error = "failed", f"the work was cut off {job.starts} times, and is lost; start it again"
        with self._lock:
            self._start_next()

    def all(self) -> list[Job]:
        """Oldest first."""
        with self._lock:
            if self._running:
                job, work = self._running
                job.progress = work.state.get("progress", job.progress)
            return [job.model_copy() for job in self._jobs.values()]

    def submit(self, owner: str, request: dict[str, Any]) -> Job:
        with self._lock:
            others = [job for job in self._jobs.values() if job.owner != owner]
            if len(others) >= MAX_JOBS:
                if not (ended := [job for job in others if job.ended]):
                    raise InputError(f"{MAX_JOBS} jobs are waiting already; try again later")
                others.remove(ended[0])
            self._store(job := Job(owner=owner, request=request))
            earlier, self._jobs[job.id] = self._jobs.keys() - {other.id for other in others}, job
            for job_id in earlier:
                self.remove(job_id)
            self._start_next()
            return job.model_copy()

    def dismiss(self, job_id: str, dismissed: bool) -> None:
        with self._lock:
            if (job := self._jobs.get(job_id)) is None:
                raise InputError("that result has been replaced by a later one")
            job.dismissed = dismissed
            self._store(job)

    def remove(self, job_id: str) -> None:
        """Cancel it, if it has not ended."""
        with self._lock:
            if job := self._jobs.pop(job_id, None):
                self._path(job).unlink(missing_ok=True)
                if self._running and self._running[0] is job:
                    self._running[1].cancel()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._running:
                self._running[1].cancel()

    def _path(self, job: Job) -> Path:
        return self._folder / f"{job.id}.json"

    def _store(self, job: Job) -> None:
        store(self._path(job), job)

    def _start_next(self) -> None:
        job = next((job for job in self._jobs.values() if job.state == "waiting"), None)
        if job is None or self._running or self._closed:
            return
        job.state, job.starts, job.progress = "running", job.starts + 1, 0.0
        self._store_if_possible(job)
        self._running = job, Background(self._work, job.request, on_end=self._end)

    def _end(self) -> None:
        with self._lock:
            assert self._running
            (job, work), self._running = self._running, None
            if job.id in self._jobs and not self._closed:
                job.result, job.error = work.state.get("result"), work.state.get("error")
                job.state = "failed" if job.error else "done"
                if not (job.error and work.was_stopped):  # else its file goes on saying that it must run
                    self._store_if_possible(job)
            self._start_next()

    def _store_if_possible(self, job: Job) -> None:
        try:
            self._store(job)
            self._troubles.clear("jobs")
        except OSError as error:
            self._troubles.report("jobs", f"Work in progress would not outlast a restart: {error.strerror}.")

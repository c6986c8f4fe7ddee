import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers, each a process of its own, on loopback only."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []
    environment = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}  # it costs CPU while idle

    def start(*words):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [Path(sys.executable).with_name("dask"), *words, "--scheduler-file", folder / "address", *common]
        processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder) for _ in range(2)]
        with Client(scheduler_file=str(folder / "address"), timeout=200, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=200)
            yield SimpleNamespace(address=client.scheduler.address, workers=workers, client=client)
    finally:
        for process in processes:
            process.kill()
            process.wait()

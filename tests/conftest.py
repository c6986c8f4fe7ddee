import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks import SHARED_DATA

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")
LONGEST = {"home_assistant", "test_docs.py", "training", "calibration", "parallel", "page"}


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: LONGEST.isdisjoint(item.nodeid.partition("::")[0].split("/")))


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs recordings that may not be passed on with the project")
    return SHARED_DATA


@pytest.fixture
def need():
    """Skip without these programs or paths. In CI, which installs them, fail."""

    def check(*needed):
        if missing := [
            each for each in needed if not (each.exists() if isinstance(each, Path) else shutil.which(each))
        ]:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {missing[0]}")

    return check


@pytest.fixture
def pirtrack(tmp_path):
    """Run the command in tmp_path. It must succeed, or fail with no traceback where `fails` is set."""

    def run(*words, fails=False, stdin=None):
        command = [sys.executable, "-m", "pirtrack", *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input=stdin)
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(autouse=True)
def subnormal_numbers():
    """Training flushes them to zero for speed, and hypothesis then refuses to draw floats."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)

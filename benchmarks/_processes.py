"""What a whole process costs, imports included. Peak memory is read from /proc, so this needs Linux."""

from __future__ import annotations

import subprocess
import sys

# The peak that getrusage reports is inherited from the parent; this one is the process's own.
_AT_EXIT = """import atexit, sys, time
atexit.register(lambda: print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))
"""
PIRTRACK = "from pirtrack.cli import main\nmain()"
PANDAS = "import pandas\npandas.read_csv(sys.argv[1])"


def cost(code: str, *arguments: object, repeats: int = 1, stderr: int = subprocess.PIPE) -> tuple[float, float]:
    """CPU seconds and peak megabytes, of the quickest run."""
    command = [sys.executable, "-c", _AT_EXIT + code, *map(str, arguments)]
    runs = [subprocess.check_output(command, stderr=stderr, text=True).split() for _ in range(repeats)]
    return min((float(seconds), int(kilobytes) / 1000) for *_, seconds, kilobytes in runs)

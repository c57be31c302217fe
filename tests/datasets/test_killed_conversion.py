"""A conversion that is killed leaves no process running."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
from support import masks, write_frames

# Converts with two workers on any machine, and hangs when the first of them has answered.
STALLED = """
import sys, time, joblib, gaitkeras
from unittest.mock import MagicMock
from gaitkeras.datasets import convert
def stall(results, *_):
    next(iter(results))
    print("working", flush=True)
    time.sleep(120)
convert.progress, sys.modules["gaitkeras.datasets.records"] = stall, MagicMock()
joblib._parallel_backends.cpu_count = lambda: 2
gaitkeras.convert(*sys.argv[1:])
"""


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_workers_end_when_convert_gets_sigkill(tmp_path):
    for person in range(4):
        write_frames(tmp_path / f"source/00{person}/nm-01/090", masks(person))
    command = [sys.executable, "-c", STALLED, tmp_path / "source", tmp_path / "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as conversion:
        conversion.stdout.readline()
        workers = psutil.Process(conversion.pid).children(recursive=True)
        conversion.kill()
    deadline = time.monotonic() + 20
    while (left := list(filter(is_running, workers))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for worker in left:
        worker.kill()
    assert len(workers) >= 2 and left == []

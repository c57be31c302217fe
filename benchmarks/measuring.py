"""Time and peak memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak: int
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak / 1e6:,.0f} MB"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def run_module(module: str, *arguments: object, cores: int | None = None) -> Measured:
    """Run `python -m` in a fresh process. The peak is of all its processes together."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as said:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], stdout=printed, stderr=said)
        watched = psutil.Process(process.pid)
        if cores:
            watched.cpu_affinity(watched.cpu_affinity()[:cores])
        while process.returncode is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(peak, sum(each.memory_info().rss for each in [watched, *watched.children(recursive=True)]))
                # Looking takes time from the job, so a long one is looked at less often.
                process.wait(0.03 if time.perf_counter() - started < 1 else 0.2)
        seconds = time.perf_counter() - started
        for stream in (printed, said):
            stream.seek(0)
        if process.returncode:
            raise RuntimeError(f"{module} {arguments} failed:\n{said.read()[-3000:]}")
        return Measured(seconds, peak, printed.read())

"""Every feature, on a small synthetic input and one ten times as large, beside a baseline. Run it alone.

    python -m benchmarks [JOB...]

Each measurement has a process of its own. A command's time includes its start; a Python call and a baseline
are timed after one untimed call on the small input.
"""

import json
import os
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmarks.jobs import JOBS, Job
from benchmarks.measuring import run_module, timed
from gaitkeras._support.command import Parser, command
from gaitkeras._support.console import say

MADE = "made.pickle"


def make(job: Job, folder: Path) -> None:
    (folder / MADE).write_bytes(pickle.dumps([job.make(folder / str(size), size) for size in job.sizes]))


def time_calls(job: Job, work: Any, folder: Path) -> list[float]:
    small, large = pickle.loads((folder / MADE).read_bytes())
    seconds = []
    for made in (small, small, large):
        job.before_each()
        with tempfile.TemporaryDirectory(dir=folder) as out:
            seconds.append(timed(lambda made=made, out=out: work(made, Path(out) / "out"))[0])
    return seconds[1:]


def measure(name: str, folder: Path, baselines: dict[Any, Any]) -> dict[str, str]:
    def step(what: str, cores: int | None = None) -> tuple[list[float], int]:
        done = run_module("benchmarks", name, "--step", what, "--folder", folder, cores=cores)
        return json.loads(done.printed.splitlines()[-1]), done.peak

    job, commands = JOBS[name], []
    step("make")
    ours, our_peak = step("call")
    if job.baseline not in baselines:
        baselines[job.baseline] = step("baseline")
    theirs, their_peak = baselines[job.baseline]
    for made in pickle.loads((folder / MADE).read_bytes()) if job.command else ():
        job.before_each()
        with tempfile.TemporaryDirectory(dir=folder) as out:
            commands.append(run_module(*job.command(made, Path(out) / "out")))
    return {
        "Job": name,
        "Small; large": "; ".join(f"{size:,}" if job.unit else size for size in job.sizes) + f" {job.unit}",
        "Command, s": "; ".join(f"{done.seconds:.1f}" for done in commands),
        "Its peak, GB": "; ".join(f"{done.peak / 1e9:.2f}" for done in commands),
        "Python, s": f"{ours[0]:.2f}; {ours[1]:.2f} ({our_peak / 1e9:.1f} GB)",
        "Baseline": job.baseline_name,
        "Baseline, s": f"{theirs[0]:.2f}; {theirs[1]:.2f} ({their_peak / 1e9:.1f} GB)",
        "Gain": f"{theirs[0] / ours[0]:.1f}×; {theirs[1] / ours[1]:.1f}×",
        "Over one core": f"{step('call', cores=1)[0][1] / ours[1]:.2f}×" if job.on_one_core else "",
    }


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: all of {' '.join(JOBS)}")
    parser.add_argument("--step", choices=["make", "call", "baseline"], help="do one step in this process")
    parser.add_argument("--folder", type=Path, help="that step's inputs")
    given = parser.parse_args()
    if unknown := set(given.jobs) - set(JOBS):
        parser.error(f"there is no job called {min(unknown)}")
    with command():
        if given.step:
            job = JOBS[given.jobs[0]]
            is_making = given.step == "make"
            json.dump(
                make(job, given.folder) if is_making else time_calls(job, getattr(job, given.step), given.folder),
                sys.stdout,
            )
            return
        rows, baselines = [], {}
        with tempfile.TemporaryDirectory() as cache:
            os.environ["GAITKERAS_CACHE"] = cache
            for name in given.jobs or JOBS:
                with tempfile.TemporaryDirectory() as folder:
                    rows.append(measure(name, Path(folder), baselines))
                say(" | ".join(rows[-1].values()))
        print("SYNTHETIC walkers", tabulate(rows, "keys", "pipe", disable_numparse=True), sep="\n\n")


if __name__ == "__main__":
    main()

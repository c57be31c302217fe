"""Every feature, on a small synthetic input and one ten times as large, beside a baseline. Run it alone.

    python -m benchmarks [JOB...] [--profile]

Each measurement has a process of its own. A command's time includes its start; a Python call and a baseline
are timed after one untimed call on the small input.
"""

import json
import os
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmarks.floors import shares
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


def profile_call(job: Job, folder: Path) -> dict[str, float]:
    small, large = pickle.loads((folder / MADE).read_bytes())
    job.call(small, folder / "out-small")
    job.before_each()
    return shares(lambda: job.call(large, folder / "out-large"), job.floor)


STEPS = {
    "make": make,
    "call": lambda job, folder: time_calls(job, job.call, folder),
    "baseline": lambda job, folder: time_calls(job, job.baseline, folder),
    "profile": profile_call,
}


def run_step(name: str, folder: Path, what: str, cores: int | None = None) -> tuple[Any, int]:
    done = run_module("benchmarks", name, "--step", what, "--folder", folder, cores=cores)
    return json.loads(done.printed.splitlines()[-1]), done.peak


def profile(name: str, folder: Path) -> dict[str, str]:
    run_step(name, folder, "make")
    found = run_step(name, folder, "profile", cores=1)[0]
    parts = ", ".join(f"{kind} {share:.0%}" for kind, share in found.items())
    return {"Job": name, "Floor": parts, "Time over its floor": f"{1 / sum(found.values()) - 1:.0%}"}


def measure(name: str, folder: Path, baselines: dict[Any, Any]) -> dict[str, str]:
    job, step, commands = JOBS[name], partial(run_step, name, folder), []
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
    parser.add_argument("--profile", action="store_true", help="compare the large input's time with a floor instead")
    parser.add_argument("--step", choices=list(STEPS), help="do one step in this process")
    parser.add_argument("--folder", type=Path, help="that step's inputs")
    given = parser.parse_args()
    if unknown := set(given.jobs) - set(JOBS):
        parser.error(f"there is no job called {min(unknown)}")
    with command():
        if given.step:
            json.dump(STEPS[given.step](JOBS[given.jobs[0]], given.folder), sys.stdout)
            return
        rows, baselines = [], {}
        with tempfile.TemporaryDirectory() as cache:
            os.environ["GAITKERAS_CACHE"] = cache
            for name in given.jobs or JOBS:
                if given.profile and not JOBS[name].floor:
                    continue
                with tempfile.TemporaryDirectory() as folder:
                    rows.append(
                        profile(name, Path(folder)) if given.profile else measure(name, Path(folder), baselines)
                    )
                say(" | ".join(rows[-1].values()))
        print("SYNTHETIC walkers", tabulate(rows, "keys", "pipe", disable_numparse=True), sep="\n\n")


if __name__ == "__main__":
    main()

"""A run is killed with SIGKILL at three points, and must end just as one that was left alone."""

import signal
import subprocess
import sys

import pytest
from support import ROOT, files_of

from experiments.angle_sweep import PROTOCOL
from gaitkeras.training.checkpoint import Checkpoint

# Runs the sweep, and kills the process straight after the Nth call of a function.
KILLER = """
import os, pkgutil, signal, sys
from experiments.angle_sweep import PROTOCOL
from gaitkeras.training import checkpoint
checkpoint.WORK_PER_SAVE = 0
owner, name, calls, *options = sys.argv[1:]
owner, left = pkgutil.resolve_name(owner), iter(range(int(calls) - 1))
original = getattr(owner, name)
def fatal(*arguments):
    original(*arguments)
    if next(left, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, name, fatal)
PROTOCOL.main(options)
"""
EXTRACTION = ("gaitkeras.vit.feature_cache:FeatureCache", "store", "12")
FIT = ("gaitkeras.training.checkpoint:Checkpoint", "save_if_due", "2")
EXPORT = ("tensorflow:saved_model", "save", "1")


@pytest.mark.parametrize(("finetune", "points", "epochs_left"), [("0", [EXTRACTION, FIT, EXPORT], 0), ("2", [FIT], 2)])
def test_a_killed_run_resumes_to_the_same_results(tiny, tmp_path, monkeypatch, finetune, points, epochs_left):
    options = [*tiny, "--views", "90", "--epochs", "4", "--finetune", finetune]
    PROTOCOL.main([*options, "--no-export", "--out", str(tmp_path / "calm")])
    monkeypatch.setenv("GAITKERAS_CACHE", str(tmp_path / "cache"))
    options += ["--out", str(tmp_path / "killed")]
    cached = {}
    for point in points:
        killed = subprocess.run(
            [sys.executable, "-c", KILLER, *point, *options], cwd=ROOT, capture_output=True, text=True
        )
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert not (tmp_path / "killed/view-090/saved_model").exists()
        cached = cached or {file: file.stat().st_mtime_ns for file in tmp_path.glob("cache/features/*/*/*.npy")}
    epochs = []
    monkeypatch.setattr(Checkpoint, "save_if_due", lambda self, history: epochs.append(history[-1]["epoch"]))
    PROTOCOL.main(options)

    assert len(epochs) == epochs_left
    assert len(cached) >= 12
    assert {file: file.stat().st_mtime_ns for file in cached} == cached
    calm, resumed = files_of(tmp_path / "calm"), files_of(tmp_path / "killed")
    for name in ("results.csv", "view-090/history.csv", "view-090/predictions.csv"):
        assert resumed[name] == calm[name]
    assert "view-090/saved_model/saved_model.pb" in resumed
    assert not [name for name in resumed if "partial" in name or "checkpoint" in name]

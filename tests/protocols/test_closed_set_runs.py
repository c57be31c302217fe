"""Runs of the paper's protocols, and the files that they write."""

import json
import re
import runpy
import shutil
import sys

import pandas as pd
import pytest
from support import ROOT, files_of, refusal, write_frames
from support import masks as drawn_masks

from experiments import angle_sweep, paper
from gaitkeras import convert, load_classifier
from gaitkeras.serving import saved_model
from gaitkeras.vit.feature_cache import FeatureCache

run_sweep = angle_sweep.PROTOCOL.main


ONE_FIT = ["--views", "90", "--no-export"]


def test_the_sweep_learns_and_writes_every_file(sweep):
    results = pd.read_csv(sweep / "results.csv")
    assert results["view"].tolist() == [0, 90]
    assert (results["train_accuracy"] > 70).all()
    assert (results["test_accuracy_low"] <= results["test_accuracy"]).all()
    predictions, history = (pd.read_csv(sweep / f"view-090/{name}.csv") for name in ("predictions", "history"))
    right = 100 * (predictions["label"] == predictions["predicted"]).mean()
    assert results["test_accuracy"][1] == pytest.approx(right, abs=1e-3) == history["test_accuracy"].iloc[-1]
    assert history["epoch"].tolist() == list(range(1, 61))
    fit = json.loads((sweep / "view-090/fit.json").read_text())
    assert (fit["classes"], fit["seed"], fit["batch_size"]) == (["bg", "cl", "nm"], 0, 16)
    for name in ("results.csv", "tables.csv", "tables.md", "tables.tex", "report.html"):
        assert "SYNTHETIC" in (sweep / name).read_text("utf-8")
    report = (sweep / "report.html").read_text("utf-8")
    assert re.findall(r'src="([^,]*)', report) == ["data:image/png;base64"] * 7


def test_another_rate_computes_no_feature_and_gets_its_own_folder(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_sweep([*tiny, *ONE_FIT, "--lr", "1e-3"])
    monkeypatch.setattr(FeatureCache, "compute", lambda *_: pytest.fail("a feature was computed again"))
    run_sweep([*tiny, *ONE_FIT, "--lr", "1e-4"])
    assert len(list(tmp_path.glob("runs/*/results.csv"))) == 2


def test_other_settings_never_touch_a_finished_run(sweep, tiny, tmp_path):
    before = files_of(sweep)
    assert "lr 0.03, not 0.001" in refusal(run_sweep, *tiny, "--views", 0, 90, "--out", sweep)
    assert files_of(sweep) == before
    (tmp_path / "thesis.txt").touch()
    assert "not a run" in refusal(run_sweep, *tiny, *ONE_FIT, "--out", tmp_path)


def test_seeds_give_a_spread_and_one_export(tiny, tmp_path, capsys):
    run_sweep([*tiny, "--views", "90", "--seeds", "2", "--tensorboard", "--out", str(tmp_path)])
    scores = pd.read_csv(tmp_path / "results.csv")["test_accuracy"]
    assert f"{scores.mean():.1f} ± {scores.std():.1f}" in capsys.readouterr().out
    assert [path.parent.name for path in tmp_path.glob("*/saved_model")] == ["view-090"]
    assert len(list(tmp_path.glob("*/tensorboard/events.*"))) == 2


def test_the_manuals_protocol_is_short_and_runs(tiny, tmp_path, monkeypatch):
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs/protocols.md").read_text("utf-8"), re.DOTALL)[1]
    assert len(script.splitlines()) < 30
    (tmp_path / "coats.py").write_text(script, "utf-8")
    monkeypatch.setattr(sys, "argv", ["coats.py", *tiny, "--no-export", "--out", str(tmp_path / "run")])
    runpy.run_path(str(tmp_path / "coats.py"), run_name="__main__")
    results = pd.read_csv(tmp_path / "run/results.csv")
    assert results[["view", "test_set", "test_walks"]].values.tolist() == [[90, "coat", 6]]


def test_subject_names_stay_text_in_every_output(tiny_vit, tmp_path):
    names = ["=1+1", "<b>$x_$", "007"]
    for seed, name in enumerate(names):
        for take in (1, 2):
            write_frames(tmp_path / f"source/{name}/nm-0{take}/090", drawn_masks(seed, frames=3 + take))
    write_frames(tmp_path / "source/<i>&/nm-01/000", drawn_masks())
    write_frames(tmp_path / "source/007/nm-03/000", drawn_masks())
    convert(tmp_path / "source", tmp_path / "data")
    options = {"weights": tiny_vit, "epochs": 1, "export": False, "train_view": 90, "test_view": 0}
    paper.cross_view.PROTOCOL.run(data=tmp_path / "data", out=tmp_path / "run", **options)
    assert "dropped subject &lt;i&gt;&amp;" in (tmp_path / "run/report.html").read_text("utf-8")
    assert r"\<i\>\&" in (tmp_path / "run/tables.md").read_text("utf-8")
    assert r"\textless{}i\textgreater{}\&" in (tmp_path / "run/tables.tex").read_text("utf-8")
    assert "\n'=1+1," in (tmp_path / "run/view-090-to-000/split.csv").read_text("utf-8")
    assert load_classifier(tmp_path / "run/view-090-to-000")[1] == sorted(names)


def test_with_no_data_the_walkers_are_synthetic_and_say_so(tiny_vit, tmp_path, capsys):
    run_sweep(["--weights", tiny_vit, "--epochs", "1", *ONE_FIT, "--out", str(tmp_path)])
    assert "SYNTHETIC" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "results.csv")["synthetic"].all()


def test_predictions_that_were_edited_are_not_scored(sweep, tiny, tmp_path):
    run = shutil.copytree(sweep, tmp_path / "run")
    pd.read_csv(run / "view-000/predictions.csv").to_csv(run / "view-000/predictions.csv", index=False)
    assert "changed or damaged" in refusal(
        run_sweep, *tiny, "--views", 0, 90, "--epochs", 60, "--lr", 0.03, "--out", run
    )


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--data", "absent", "does not exist"),
        ("--data", ".", "not a converted data set"),
        ("--views", 18, "no walk at 18°"),
        ("--weights", ".", "cannot load the weights"),
        ("--finetune", 4, "use --finetune all"),
    ],
)
def test_a_fault_gets_one_line_and_leaves_no_run(tiny, tmp_path, monkeypatch, option, value, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in refusal(run_sweep, *tiny, *ONE_FIT, "--out", "run", option, value)
    assert not list(tmp_path.iterdir())


def test_a_run_is_its_owners_alone(tiny, tmp_path):
    run_sweep([*tiny, *ONE_FIT, "--out", str(tmp_path / "run")])
    names = [".", "view-090", "report.html", "view-090/attention.png", "view-090/predictions.csv"]
    assert [(tmp_path / "run" / name).stat().st_mode & 0o777 for name in names] == [0o700] * 2 + [0o600] * 3


def test_a_run_saves_and_logs_under_a_path_that_looks_like_a_pattern(tiny, tmp_path):
    fit = tmp_path / "runs [old]*/view-090"
    run_sweep([*tiny, "--views", "90", "--tensorboard", "--out", str(fit.parent)])
    assert saved_model.load(fit / "saved_model").signatures["describe"]()["classes"].numpy().tolist() == [
        b"bg",
        b"cl",
        b"nm",
    ]
    (events,) = (fit / "tensorboard").iterdir()
    assert events.read_bytes().count(b"accuracy/train") == 3

import json
import re
import runpy
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, files_of, refusal, write_frames
from support import masks as drawn_masks

from experiments import angle_sweep, paper
from gaitkeras import GaitError, convert, load_classifier
from gaitkeras.training.chain import Chain
from gaitkeras.vit.classifier import classifier_layers
from gaitkeras.vit.feature_cache import FeatureCache
from gaitkeras.vit.pretrained import Pretrained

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


def test_an_epoch_at_once_equals_plain_fit(tiny_vit):
    import keras

    from gaitkeras.vit.finetune import EpochAtOnce

    random = np.random.default_rng(0)
    features, labels = random.normal(size=(48, 32)).astype("f"), random.integers(3, size=48)
    backbone = Pretrained.load("vit-b16", tiny_vit).backbone
    plain, fused = (kind(classifier_layers(backbone, 3, seed=1)[-1:]) for kind in (Chain, EpochAtOnce))
    for model in (plain, fused):
        model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        model.optimizer.build(model.trainable_variables)
    plain.fit(features, labels, batch_size=16, shuffle=False, verbose=0)
    fused.train_on_batch(features.reshape(3, 16, 32), labels.reshape(3, 16), np.ones((3, 16), "f"))
    np.testing.assert_allclose(fused.get_weights()[0], plain.get_weights()[0], atol=1e-6)


def test_another_rate_computes_no_feature_and_gets_its_own_folder(sweep, tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for rate in ("1e-3", "1e-4"):
        run_sweep([*tiny, *ONE_FIT, "--lr", rate])
        assert "0 of 21 walks to compute" in capsys.readouterr().err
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


@pytest.mark.parametrize(
    ("options", "room", "changed", "level"),
    [
        (["--finetune", "2"], True, [False, False, True, True], "tokens"),
        (["--finetune", "1"], False, [False, False, False, True], "frames"),
        (["--finetune", "all", "--resolution", "96"], True, [True, True, True, True], "frames"),
        (["--finetune", "1", "--precision", "mixed_float16"], True, [False, False, False, True], "tokens"),
    ],
)
def test_fine_tuning_moves_only_its_blocks_and_lowers_the_loss(
    tiny, tiny_vit, tmp_path, monkeypatch, options, room, changed, level
):
    monkeypatch.setattr(FeatureCache, "has_room", lambda *_: room)
    run_sweep([*tiny, *ONE_FIT, *options, "--out", str(tmp_path)])
    model, classes = load_classifier(tmp_path / "view-090")
    start = classifier_layers(Pretrained.load("vit-b16", tiny_vit).backbone, len(classes), seed=0)
    moves = [np.abs(new.weights[0] - old.weights[0]).max() for new, old in zip(model.links, start, strict=True)]
    assert [move > 0 for move in moves[:-1]] == changed
    assert max(moves[:-1]) < 0.6 * moves[-1]
    losses = pd.read_csv(tmp_path / "view-090/history.csv")["train_loss"]
    assert losses.iloc[-1] < losses.iloc[0]
    assert json.loads((tmp_path / "view-090/fit.json").read_text())["trained_from"] == level


def test_the_paper_finishes_what_it_can_and_marks_the_rest(data, tiny_vit, tmp_path, capsys):
    common = ["--data", data, "--epochs", 2, "--views", 0, "--lr", "1e-3", "--out", tmp_path / "run"]
    weights = ["--weights", f"vit-b16={tiny_vit}", f"vit-l32={tmp_path / 'absent'}"]
    assert "vit-l32 not run" in refusal(paper.main, *common, *weights)
    results = pd.read_csv(tmp_path / "run/results.csv")
    assert results.groupby("model")["status"].unique().map(list).to_dict() == {
        "vit-b16": ["done"],
        "vit-l32": ["not run"],
    }
    ours = results.query("model == 'vit-b16' and protocol != 'complexity'")
    assert ours["test_set"].tolist() == ["test", "NM", "BG", "CL", "test"]
    assert ours["paper_test_accuracy"].tolist() == [91.47, 98.51, 98.43, 33.20, 38.95]
    assert ours["test_accuracy"].notna().all()
    assert "not the same test" in (tmp_path / "run/report.html").read_text("utf-8")
    assert not list(tmp_path.rglob("saved_model"))
    capsys.readouterr()
    refusal(paper.main, *common, *weights)
    assert capsys.readouterr().err.count("already finished") == 3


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


def test_faults_get_one_line_and_leave_no_run(tiny, walkers, tmp_path, capsys):
    base = [*tiny, *ONE_FIT, "--out", tmp_path / "run"]
    assert "does not exist" in refusal(run_sweep, *base, "--data", tmp_path / "absent")
    assert "not a converted data set" in refusal(run_sweep, *base, "--data", walkers)
    assert "no walk at 18°" in refusal(run_sweep, *base, "--views", 18)
    assert "cannot load the weights" in refusal(run_sweep, *base, "--weights", tmp_path)
    assert "use --finetune all" in refusal(run_sweep, *base, "--finetune", 4)
    capsys.readouterr()
    for value in ("abc", "0", "nan"):
        with pytest.raises(SystemExit, match="2"):
            run_sweep(["--lr", value])
        assert len(capsys.readouterr().err.splitlines()) == 1
    with pytest.raises(GaitError, match="finetune cannot be '2'"):
        angle_sweep.PROTOCOL.run(finetune="2")
    assert not list(tmp_path.iterdir())


def test_predictions_that_were_edited_are_not_scored(sweep, tiny, tmp_path):
    run = shutil.copytree(sweep, tmp_path / "run")
    pd.read_csv(run / "view-000/predictions.csv").to_csv(run / "view-000/predictions.csv", index=False)
    assert "changed or damaged" in refusal(
        run_sweep, *tiny, "--views", 0, 90, "--epochs", 60, "--lr", 0.03, "--out", run
    )

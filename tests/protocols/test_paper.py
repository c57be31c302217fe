"""The whole paper in one run."""

import json

import pandas as pd
import pytest
from support import refusal

from experiments import paper
from gaitkeras import GaitError
from gaitkeras.protocols.closed_set.vit_trainer import VitTrainer
from gaitkeras.reporting.results import Results
from gaitkeras.training.run_folder import RunIdentity


def test_the_paper_finishes_what_it_can_and_marks_the_rest(data, tiny_vit, tmp_path, monkeypatch):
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
    monkeypatch.setattr(VitTrainer, "train", lambda *_: pytest.fail("a finished fit trained again"))
    assert "vit-l32 not run" in refusal(paper.main, *common, *weights)
    assert pd.read_csv(tmp_path / "run/results.csv").equals(results)


@pytest.fixture
def place(data, tmp_path, monkeypatch):
    """A function that starts the paper's run with the given settings, trains nothing, and returns its folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paper, "_run_model", lambda runs, folder: [])
    monkeypatch.setattr(paper.complexity, "run", lambda weights, folder: Results(folder, []))
    monkeypatch.setattr(Results, "save", lambda results: None)
    return lambda **given: paper.run({"vit-b16": None}, data=data, views=[0], finetune="all", **given).folder


def test_the_default_resolution_is_not_stored_so_older_runs_keep_their_folders(place):
    assert not {"resolution", "width"} & set(json.loads((place(width=256) / "run.json").read_text()))


def test_another_resolution_is_another_run(place):
    assert len({place(), place(width=256), place(resolution=64), place(resolution=96)}) == 4
    with pytest.raises(GaitError, match="resolution 64, not 96"):
        place(resolution=96, out=place(resolution=64))


def test_a_run_that_0_3_1_began_at_a_resolution_resumes_in_its_folder(place):
    folder = place(width=256)
    with RunIdentity("angle_sweep", {"resolution": 64}).claim(folder / "vit-b16/angle_sweep-lr0.001"):
        assert place(resolution=64) == place(resolution=64, out=folder) == folder
        assert place(resolution=96) != folder

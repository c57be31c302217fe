"""What release 0.3.1 stored opens, and gives the values that it gave then."""

import json
import pickle
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import records

import gaitkeras
from experiments.angle_sweep import PROTOCOL
from gaitkeras.encoder.job import Job
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.vision.silhouettes import enlarge

STORED = Path(__file__).parent / "0.3.1"
VALUES, WALKS = np.load(STORED / "values.npz"), np.load(STORED / "walks.npz")["walks"]
VIT = {"weights": str(STORED / "vit"), "precision": "float32"}
SWEEP = {"data": STORED / "data", "views": [90], "epochs": 4, "batch_size": 8, "export": False}
SWEEPS = {
    "frozen": VIT,
    "last-block": {**VIT, "finetune": 1},
    "all-blocks": {**VIT, "finetune": "all", "resolution": 64},
}


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    files = [tmp_path_factory.mktemp("walk") / "walk.pkl" for _ in WALKS]
    for file, walk in zip(files, WALKS, strict=True):
        file.write_bytes(pickle.dumps(walk))
    return files


def vectors(walks, model):
    return np.stack([found.vector for found in gaitkeras.embed(*walks, model=model)])


def test_the_data_set_opens():
    assert "16 silhouette walks, 192 frames, 4 subjects" in gaitkeras.inspect(STORED / "data")
    assert [record["silhouettes"].shape for record in records(STORED / "data")] == [(12, 64, 64)] * 16


@pytest.mark.parametrize("name", ["packaged", "encoder", "tuned-encoder"])
def test_an_encoder_gives_its_vectors(walks, name):
    model = "packaged-0.3.1" if name == "packaged" else STORED / name
    np.testing.assert_allclose(vectors(walks, model), VALUES[name], atol=1e-4)


@pytest.mark.parametrize("model", ["packaged", "free", "packaged-0.3.1"])
def test_the_gallery_keeps_everybody_and_names_them(walks, tmp_path, model):
    gallery = shutil.copy(STORED / "gallery.db", tmp_path)
    assert gaitkeras.Gallery(gallery).people() == {"Ann": 1, "ann": 1, "李明": 1}
    matches = gaitkeras.identify(*walks[1::2], gallery=gallery, model=model)
    assert [match.name for match in matches] == ["Ann", "ann", "李明", None]


def test_the_gallery_gives_its_scores_under_its_own_encoder(walks, tmp_path):
    gallery = shutil.copy(STORED / "gallery.db", tmp_path)
    matches = gaitkeras.identify(*walks[1::2], gallery=gallery, model="packaged-0.3.1")
    np.testing.assert_allclose([match.score for match in matches], VALUES["gallery"], atol=1e-3)


def test_an_encoder_without_a_calibration_is_given_one(walks):
    assert gaitkeras.verify(walks[0], walks[0], model=STORED / "encoder").same


@pytest.mark.parametrize("name", [*SWEEPS, "walk-encoder"])
def test_a_finished_fit_gives_its_logits(name):
    model, classes = gaitkeras.load_classifier(STORED / "finished" / name / "view-090", VIT["weights"])
    inputs = np.stack([enlarge(walk[0]) for walk in WALKS]) if name in SWEEPS else WALKS
    assert classes == ["bg", "cl", "nm"]
    np.testing.assert_allclose(model(inputs), VALUES[name], atol=2e-3)


@pytest.mark.parametrize(
    ("folder", "values"),
    [
        ("finished/frozen/view-090/saved_model", "predict-frozen"),
        ("finished/walk-encoder/view-090/saved_model", "predict-walk-encoder"),
        ("saved-model-card-1", "predict-frozen"),
    ],
)
def test_a_saved_model_gives_its_answers(walks, folder, values):
    answers = gaitkeras.predict(STORED / folder, *walks)
    np.testing.assert_allclose([list(answer.probabilities.values()) for answer in answers], VALUES[values], atol=2e-3)


@pytest.mark.parametrize(
    ("state", "name"),
    [*(("finished", name) for name in SWEEPS), ("unfinished", "frozen"), ("unfinished", "last-block")],
)
def test_a_run_goes_on_to_its_results(tmp_path, state, name):
    run = shutil.copytree(STORED / state / name, tmp_path / "run")
    wanted = pd.read_csv(STORED / "finished" / name / "results.csv")
    table = PROTOCOL.run(**SWEEP, **SWEEPS[name], out=run).table
    np.testing.assert_allclose(table[["train_loss", "test_loss"]], wanted[["train_loss", "test_loss"]], rtol=1e-3)


def test_an_unfinished_encoder_goes_on_to_its_weights(walks, tmp_path):
    run = shutil.copytree(STORED / "unfinished/encoder", tmp_path / "run")
    gaitkeras.train(STORED / "data", run, STORED / "encoder", steps=300, batch_size=4)
    assert (vectors(walks, run) * VALUES["unfinished-encoder"]).sum(1).min() > 0.99


@pytest.mark.parametrize("start", [None, "packaged"])
def test_a_run_that_was_begun_with_the_old_defaults_keeps_them(tmp_path, monkeypatch, start):
    begun = json.loads((STORED / "unfinished/encoder/run.json").read_text())
    released = StoredEncoder.load("packaged-0.3.1")
    begun |= {"design": asdict(released.design), "fingerprint": start and released.fingerprint}
    (tmp_path / "run.json").write_text(json.dumps(begun))
    jobs = []
    monkeypatch.setattr(Job, "_train", lambda job, folder: jobs.append(job))
    gaitkeras.train(STORED / "data", tmp_path, start, steps=300, lr=begun["lr"], batch_size=4)
    assert (jobs[0].design, jobs[0].augmentation.edges) == (released.design, 0)

"""The walk encoder: training, the standard protocol, the paper's protocols and embedding."""

import json
import pickle
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec

import keras
import numpy as np
import pandas as pd
import pytest
from support import ROOT, TINY, aligned, refusal

import gaitkeras
from experiments import angle_sweep, frontal_view, standard_protocol
from gaitkeras.cli import main
from gaitkeras.datasets.demo import write_walkers
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder import job
from gaitkeras.encoder.embedder import Embedder
from gaitkeras.encoder.network import Encoder
from gaitkeras.encoder.stored import PACKAGED, StoredEncoder
from gaitkeras.vision.silhouettes import mirrored

SHORT = ["--steps", "4", "--batch-size", "4"]
KILLED_AFTER_A_ROUND = """
import os, signal, sys
from gaitkeras.cli import main
from gaitkeras.encoder import recipe
from gaitkeras.training.checkpoint import Checkpoint
recipe.ROUND_STEPS, save = 2, Checkpoint.save_if_due
if sys.argv[1] == "kill":
    Checkpoint.save_if_due = lambda *given: save(*given) or os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[2:])
"""
WITHOUT_TENSORFLOW = """
import os, sys
os.environ["KERAS_BACKEND"], sys.modules["tensorflow"] = "jax", None
from gaitkeras.encoder import design, job
job.Design = lambda: design.Design(1, 4, 4, 8, 8, 4, 2)
from gaitkeras.cli import main
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """A user's own tree: a folder of walks for each person."""
    folder = tmp_path_factory.mktemp("people")
    for seed, name in enumerate(["007", "Zoë"]):
        (folder / name).mkdir()
        for take in range(3):
            (folder / name / f"walk {take}.pkl").write_bytes(pickle.dumps(aligned(seed, take=take)))
    return folder


def test_keras_and_the_fast_kernel_agree_on_walks_of_any_length(tmp_path):
    model, embed, walk = gaitkeras.load_encoder(), Embedder(StoredEncoder.load()), aligned(1)
    model.save(tmp_path / "encoder.keras")
    reopened = keras.saving.load_model(tmp_path / "encoder.keras")
    for frames in (walk[:1], walk[:7], mirrored(walk), np.tile(walk, (9, 1, 1))):
        assert np.linalg.norm(embed(frames)) == pytest.approx(1)
        np.testing.assert_allclose(reopened(frames[None])[0], embed(frames), atol=1e-4)


def test_the_packaged_encoder_is_small_and_knows_a_walk_in_either_direction():
    encoder = StoredEncoder.load()
    embed = Embedder(encoder)
    assert sum(file.stat().st_size for file in PACKAGED.iterdir()) < 12e6
    assert encoder.training["subjects"] == [f"{number:03d}" for number in range(1, 75)]
    assert embed(aligned(1)) @ embed(mirrored(aligned(1))) == pytest.approx(1)
    gallery, probes = (np.stack([embed(aligned(seed, take=take)) for seed in range(6)]) for take in (1, 2))
    assert (probes @ gallery.T).argmax(1).tolist() == list(range(6))


def test_embed_writes_each_walk_and_names_the_damaged_one(people, tmp_path):
    tree = shutil.copytree(people, tmp_path / "tree")
    (tree / "bad.pkl").write_bytes(b"\x80")
    assert "bad.pkl" in refusal(main, "embed", tree, "--out", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as stored:
        assert stored["walks"].tolist() == sorted(map(str, tree.glob("*/*.pkl")))
        np.testing.assert_array_equal(stored["embeddings"], [one.vector for one in gaitkeras.embed(people)])
    before = (tmp_path / "out.npz").read_bytes()
    assert "does not exist" in refusal(main, "embed", tmp_path / "absent", "--out", tmp_path / "out.npz")
    assert (tmp_path / "out.npz").read_bytes() == before


def test_killed_training_resumes_to_the_same_weights(people, tmp_path):
    start = StoredEncoder.of(TINY, Encoder(TINY).arrays(), {"subjects": ["a", "b", "c"], "data": "", "synthetic": True})
    start.save(tmp_path / "start")

    def train(fate, name):
        arguments = [fate, "train", people, *SHORT, "--start", tmp_path / "start", "--out", tmp_path / name]
        return subprocess.run([sys.executable, "-c", KILLED_AFTER_A_ROUND, *arguments], cwd=ROOT, capture_output=True)

    assert train("live", "calm").returncode == 0
    assert train("kill", "killed").returncode == -signal.SIGKILL
    assert b"resuming after step 2 of 4" in train("live", "killed").stderr
    calm, resumed = (StoredEncoder.load(tmp_path / name) for name in ("calm", "killed"))
    assert calm.fingerprint == resumed.fingerprint != start.fingerprint
    assert (calm.training["subjects"], calm.people) == (["007", "Zoë"], 5)
    assert 0.9 < Embedder(calm)(aligned(5)) @ Embedder(start)(aligned(5)) < 1
    assert "other weights" in refusal(main, "train", people, *SHORT, "--out", tmp_path / "calm")


@pytest.mark.skipif(not find_spec("jax"), reason="JAX is not installed")
def test_jax_trains_without_tensorflow(people, tmp_path):
    arguments = ["train", people, "--from-scratch", "--steps", "2", "--batch-size", "4", "--out", tmp_path]
    subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW, *arguments], cwd=ROOT, check=True)
    encoder = StoredEncoder.load(tmp_path)
    assert encoder.training["versions"]["backend"] == "jax"
    assert np.linalg.norm(Embedder(encoder)(aligned(1))) == pytest.approx(1)


def test_a_damaged_or_newer_encoder_is_refused(people, tmp_path):
    model = shutil.copytree(PACKAGED, tmp_path / "model")
    embed = ["embed", people, "--model", model, "--out", tmp_path / "out.npz"]
    (model / "weights.npz").write_bytes((model / "weights.npz").read_bytes()[:-100])
    assert "is damaged" in refusal(main, *embed)
    (model / "encoder.json").write_text('{"format_version": 2}')
    assert "newer gaitkeras" in refusal(main, *embed)


def test_a_damaged_walk_store_is_filled_again(data, empty_cache):
    metadata = Metadata.load(data)
    walks = metadata.walks[::-7]
    store = WalkStore.of_records(data, metadata, walks)
    frames = [walk.copy() for walk in store]
    store.file.write_bytes(bytes(store.file.stat().st_size))
    np.testing.assert_array_equal(list(WalkStore.of_records(data, metadata, walks)), frames)


def test_the_standard_protocol_trains_on_some_people_and_scores_others(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(job, "Design", lambda: TINY)
    write_walkers(tmp_path / "source", 4, [("nm", 1), ("nm", 5), ("cl", 1)], [72, 90], 8)
    gaitkeras.convert(tmp_path / "source", tmp_path / "data")
    common = ["--data", str(tmp_path / "data")]
    standard_protocol.main([*common, *SHORT, "--out", str(tmp_path / "run")])
    said = capsys.readouterr().out
    assert all(words in said for words in ("NOT the standard test", "SYNTHETIC", "BG is not scored"))
    assert "GaitSet" not in said
    assert StoredEncoder.load(tmp_path / "run/encoder").training["subjects"] == ["001", "002"]
    rows = pd.read_csv(tmp_path / "run/results.csv")
    assert len(rows) == 8 and (rows["probes"] == 4).all()
    assert (tmp_path / "run/report.html").read_text().count("<img") == 3

    common += ["--model", tmp_path / "run/encoder"]
    standard_protocol.main([*map(str, common), "--out", str(tmp_path / "again")])
    assert (tmp_path / "again/results.csv").read_text() == (tmp_path / "run/results.csv").read_text()
    split = tmp_path / "split.json"
    for sets, cause in (
        ({"TRAIN_SET": [], "TEST_SET": ["002", "003"]}, "trained on test subjects (002)"),
        ({"TRAIN_SET": ["003"], "TEST_SET": ["003", "004"]}, "003 in both sets"),
        ({"TRAIN_SET": [], "TEST_SET": ["075", "076"]}, "under two of the test subjects"),
        ({"TRAIN_SET": [1], "TEST_SET": [3, 4]}, "not all in quotes"),
        ({"TRAIN_SET": []}, "lacks 'TEST_SET'"),
    ):
        split.write_text(json.dumps(sets), encoding="utf-8-sig")
        assert cause in refusal(standard_protocol.main, *common, "--split", split)


def test_a_protocol_trains_the_encoder_and_its_saved_model_gives_the_runs_answers(data, walkers, tmp_path):
    results = frontal_view.PROTOCOL.run(data=data, model="encoder", views=[90], epochs=8, batch_size=6, out=tmp_path)
    table = results.table.set_index("test_set")
    assert (table["training"] == "from scratch").all() and (table["test_accuracy"] == table["walk_accuracy"]).all()
    assert table.loc["NM", "train_accuracy"] == 100
    rows = pd.read_csv(tmp_path / "view-090/predictions.csv", dtype=str).query("frame == '0'")
    folders = [walkers / f"{row.subject}/{row.condition}-0{row.take}/090" for row in rows.itertuples()]
    answers = gaitkeras.predict(tmp_path / "view-090/saved_model", *folders)
    assert [answer.label for answer in answers] == rows["predicted"].tolist()
    chances = [answer.probabilities[answer.label] for answer in answers]
    np.testing.assert_allclose(chances, rows["probability"].astype(float), atol=0.01)


def test_the_encoder_refuses_what_it_cannot_honour(data):
    sweep = [angle_sweep.PROTOCOL.main, "--data", data, "--model", "encoder", "--views", 0]
    assert "split by walk" in refusal(*sweep, "--split-by", "frame")
    assert "from scratch" in refusal(*sweep, "--finetune", 1)

"""Training an encoder on people."""

import json
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import tensorflow as tf
from support import ROOT, TINY, aligned, refusal

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder import recipe
from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.encoder.fitting import EncoderFit
from gaitkeras.encoder.recipe import Recipe
from gaitkeras.encoder.sampler import Sampler
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.encoder.strips.learner import Learner
from gaitkeras.encoder.strips.network import Encoder
from gaitkeras.encoder.strips.windows import even_windows

SHORT = ["--steps", "4", "--batch-size", "4"]


KILLED_AFTER_A_ROUND = """
import os, signal, sys
from gaitkeras.cli import main
from gaitkeras.encoder import recipe
from gaitkeras.training.checkpoint import Checkpoint
recipe.ROUND_STEPS, save = 2, Checkpoint.save_if_due
Checkpoint.save_if_due = lambda *given: save(*given) or os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


WITHOUT_TENSORFLOW = """
import os, sys
os.environ["KERAS_BACKEND"], sys.modules["tensorflow"] = "jax", None
from gaitkeras.encoder import job
from gaitkeras.encoder.strips.design import StripDesign
job.DEFAULT_DESIGN = StripDesign(1, 4, 4, 8, 8, 4, 2)
from gaitkeras.cli import main
main(sys.argv[1:])
import gaitkeras, numpy as np
walk = np.random.default_rng(0).integers(256, size=(9, 64, 64), dtype=np.uint8)
embedding = gaitkeras.load_encoder(sys.argv[-1]).predict_on_batch(walk[None])[0]
np.savez(sys.argv[-1] + "/walk.npz", silhouettes=walk, embedding=embedding)
"""


def test_killed_training_resumes_to_the_same_weights(people, tiny_start, tmp_path, monkeypatch):
    arguments = [people, *SHORT, "--start", tiny_start, "--out"]
    command = [sys.executable, "-c", KILLED_AFTER_A_ROUND, "train", *arguments, tmp_path / "killed"]
    assert subprocess.run(command, cwd=ROOT, capture_output=True).returncode == -signal.SIGKILL
    monkeypatch.setattr(recipe, "ROUND_STEPS", 2)
    first_steps, batches = [], Sampler.batches
    monkeypatch.setattr(Sampler, "batches", lambda self, first: first_steps.append(first) or batches(self, first))
    for name in ("killed", "calm"):
        main(["train", *map(str, arguments), str(tmp_path / name)])
    assert first_steps == [2, 0]
    calm, resumed, start = map(load_embedder, (tmp_path / "calm", tmp_path / "killed", tiny_start))
    assert calm.fingerprint == resumed.fingerprint != start.fingerprint


@pytest.fixture(scope="module")
def tuned(people, tiny_start, tmp_path_factory):
    return gaitkeras.train(people, tmp_path_factory.mktemp("tuned") / "model", tiny_start, np.int64(2), batch_size=4)


def test_tuning_stays_near_its_start(tuned, tiny_start):
    assert 0.9 < load_embedder(tuned)(aligned(5)) @ load_embedder(tiny_start)(aligned(5)) < 1


def test_the_card_keeps_the_people_of_every_generation(tuned):
    embedder = load_embedder(tuned)
    assert [past.subjects for past in embedder.lineage.generations] == [["007", "Zoë"], ["a", "b", "c"]]


def test_the_card_holds_the_graph_and_the_calibration(tuned):
    stored = StoredEncoder.load(tuned)
    assert json.loads((tuned / "encoder.json").read_text())["format_version"] == 2
    assert stored.graph and stored.calibration.among.tail > 0


def test_tuning_never_loosens_the_parents_threshold(tuned, tiny_start):
    child, parent = load_embedder(tuned).calibration, load_embedder(tiny_start).calibration
    assert 0 <= child.among.weights["constant"] - parent.among.weights["constant"] < 0.1
    assert child.among.weights["runner_up"] == parent.among.weights["runner_up"]


def test_bfloat16_gives_the_gradients_of_float32():
    network, windows = Encoder(TINY), np.stack([even_windows(aligned(seed), 4) for seed in range(4)])
    gradients = []
    for precision in ("float32", "bfloat16"):
        learner = Learner(network, [4], 0, False, precision)
        with tf.GradientTape() as tape:
            loss = learner.proxy_loss(np.arange(4)[:, None], learner(windows))
        gradients.append(np.ravel(tape.gradient(loss, network.branches[0].row_kernel)))
    assert np.corrcoef(gradients)[0, 1] > 0.9


def test_a_trained_folder_is_its_owners_alone(tuned):
    files = [tuned / name for name in ("weights.npz", "encoder.json", "graph.onnx")]
    assert [path.stat().st_mode & 0o777 for path in (tuned, *files)] == [0o700, 0o600, 0o600, 0o600]


def test_another_start_is_refused_in_a_trained_folder(people, tuned):
    assert "other weights" in refusal(main, "train", people, "--steps", 2, "--batch-size", 4, "--out", tuned)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("lr", 0),
        ("lr", float("nan")),
        ("lr", "1e-3"),
        ("steps", 0),
        ("steps", 2.5),
        ("batch_size", 0),
        ("batch_size", 1),
        ("seed", -1),
        ("seed", None),
        ("start", ""),
    ],
)
def test_a_bad_argument_is_named_before_anything_is_read(tmp_path, name, value):
    with pytest.raises(gaitkeras.GaitError, match=f"^{name} cannot be"):
        gaitkeras.train(tmp_path / "absent", tmp_path / "model", **{name: value})
    assert not list(tmp_path.iterdir())


def test_a_tiny_encoder_learns_to_tell_its_people_apart(tmp_path):
    labels = np.repeat(np.arange(6), 3)
    with (tmp_path / "store").open("w+b") as stream:
        store = WalkStore.write(stream, (aligned(seed, take, frames=20) for seed in range(6) for take in range(3)))
        fit = EncoderFit(Recipe(80, 3e-3, 12, 0, replace(TINY, branches=1), Augmentation(builds=1)), store, labels)
        unseen = np.stack([even_windows(aligned(seed, take=7, frames=20), 4) for seed in range(6)])
        before = fit.learner.logits(unseen).argmax(1)
        fit.run(tmp_path)
    assert (before == np.arange(6)).sum() <= 3
    assert fit.learner.logits(unseen).argmax(1).tolist() == list(range(6))


@pytest.mark.skipif(not find_spec("jax"), reason="JAX is not installed")
def test_jax_trains_and_embeds_without_tensorflow(people, tmp_path):
    arguments = ["train", people, "--from-scratch", "--steps", "2", "--batch-size", "4", "--out", tmp_path]
    subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW, *arguments], cwd=ROOT, check=True)
    assert StoredEncoder.load(tmp_path).training["versions"]["backend"] == "jax"
    walk = np.load(tmp_path / "walk.npz")
    np.testing.assert_allclose(walk["embedding"], load_embedder(tmp_path)(walk["silhouettes"]), atol=1e-3)

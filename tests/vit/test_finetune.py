"""Training a ViT's head and blocks."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from experiments import angle_sweep
from gaitkeras import load_classifier
from gaitkeras.training.chain import Chain, through
from gaitkeras.vit.backbone import copied_stages, stages_of
from gaitkeras.vit.classifier import classifier_layers
from gaitkeras.vit.feature_cache import FeatureCache
from gaitkeras.vit.flat_block import flattened
from gaitkeras.vit.pretrained import Pretrained

run_sweep = angle_sweep.PROTOCOL.main


ONE_FIT = ["--views", "90", "--no-export"]


TWO_DEVICES = """
import sys, tensorflow as tf
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2)
from experiments.angle_sweep import PROTOCOL
from gaitkeras.vit.finetune import Fit
train = Fit.train
Fit.train = lambda *given: print("replicas:", tf.distribute.get_strategy().num_replicas_in_sync) or train(*given)
PROTOCOL.main(sys.argv[1:])
"""  # noqa: E501


def test_an_epoch_at_once_equals_plain_fit(tiny_vit):
    import keras

    from gaitkeras.vit.finetune import EpochAtOnce

    random = np.random.default_rng(0)
    features, labels = random.normal(size=(48, 32)).astype("f"), random.integers(3, size=48)
    backbone = Pretrained.load("vit-b16", tiny_vit).backbone
    plain, fused = (kind(classifier_layers(stages_of(backbone), 3, seed=1)[-1:]) for kind in (Chain, EpochAtOnce))
    for model in (plain, fused):
        model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        model.optimizer.build(model.trainable_variables)
    plain.fit(features, labels, batch_size=16, shuffle=False, verbose=0)
    fused.train_on_batch(features.reshape(3, 16, 32), labels.reshape(3, 16), np.ones((3, 16), "f"))
    np.testing.assert_allclose(fused.get_weights()[0], plain.get_weights()[0], atol=1e-6)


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
    start = classifier_layers(stages_of(Pretrained.load("vit-b16", tiny_vit).backbone), len(classes), seed=0)
    moves = [np.abs(new.weights[0] - old.weights[0]).max() for new, old in zip(model.links, start, strict=True)]
    assert [move > 0 for move in moves[:-1]] == changed
    assert max(moves[:-1]) < 0.6 * moves[-1]
    losses = pd.read_csv(tmp_path / "view-090/history.csv")["train_loss"]
    assert losses.iloc[-1] < losses.iloc[0]
    assert json.loads((tmp_path / "view-090/fit.json").read_text())["trained_from"] == level


def test_two_devices_give_the_loss_of_one_at_the_same_global_batch(tiny, tmp_path):
    options = [*tiny, "--views", "90", "--finetune", "1", "--precision", "float32"]
    angle_sweep.PROTOCOL.main([*options, "--no-export", "--out", str(tmp_path / "one")])
    command = [sys.executable, "-c", TWO_DEVICES, *options, "--out", tmp_path / "two"]
    assert "replicas: 2" in subprocess.check_output(command, cwd=ROOT, text=True)
    one, two = (pd.read_csv(tmp_path / name / "view-090/history.csv") for name in ("one", "two"))
    np.testing.assert_allclose(two[["train_loss", "test_loss"]], one[["train_loss", "test_loss"]], rtol=1e-4)
    assert (tmp_path / "two/view-090/saved_model").is_dir()


def test_two_rates_move_the_weights_as_two_of_keras_s_adams_do():
    import keras

    from gaitkeras.vit.optimiser import TwoRateAdam

    ours, theirs = ([keras.Variable([1.0, -2.0]) for _ in range(2)] for _ in range(2))
    together, apart = TwoRateAdam(1, 0.1, learning_rate=0.05), [keras.optimizers.Adam(rate) for rate in (0.005, 0.05)]
    for _ in range(3):
        together.apply([variable * variable for variable in ours], ours)
        for optimiser, variable in zip(apart, theirs, strict=True):
            optimiser.apply([variable * variable], [variable])
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-4), ("mixed_bfloat16", 0.1)])
def test_flat_blocks_give_what_keras_hub_s_do(tiny_vit, precision, error):
    backbone, random = Pretrained.load("vit-b16", tiny_vit).backbone, np.random.default_rng(0)
    for weight in backbone.weights:
        weight.assign_add(random.normal(0, 0.05, weight.shape).astype("f"))
    frames = random.integers(256, size=(3, 256, 256, 3), dtype="u1")
    flat = through(flattened(copied_stages(backbone, precision)), frames)
    np.testing.assert_allclose(np.asarray(flat, "f"), through(stages_of(backbone), frames), atol=error)


def test_silhouettes_have_a_recipe_that_reads_only_the_middle_columns(data, tiny_vit, tmp_path):
    results = angle_sweep.PROTOCOL.run(data=data, weights=tiny_vit, views=[90], finetune="all", out=tmp_path)
    fit = json.loads((tmp_path / "view-090/fit.json").read_text())
    assert [fit[name] for name in ("resolution", "width", "epochs", "backbone_lr")] == [128, 64, 4, 6e-5]
    assert results.table["training"].tolist() == ["all fine-tuned at 128×64 pixels"]
    frames = np.zeros((3, 256, 256, 3), np.uint8)
    frames[1, :, :64] = frames[1, :, -64:] = frames[2, :, 64:70] = 255
    blank, at_the_sides, further_in = np.asarray(load_classifier(tmp_path / "view-090")[0](frames))
    np.testing.assert_allclose(at_the_sides, blank, atol=1e-6)
    assert np.abs(further_in - blank).max() > 1e-3


def test_the_whole_width_is_the_run_that_0_3_1_made_by_default(tiny, tmp_path):
    run_sweep([*tiny, *ONE_FIT, "--finetune", "all", "--width", "256", "--epochs", "1", "--out", str(tmp_path)])
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["precision"], run["backbone_lr"]) == ("float32", 3e-4 / 3)
    assert not {"resolution", "width"} & set(run)

"""Saving and restoring a fit's state."""

import json

import keras
import numpy as np
import pytest

from gaitkeras.training.checkpoint import Checkpoint

HISTORY = [{"epoch": 1}]


def compiled():
    layers = [keras.layers.Dense(3), keras.layers.BatchNormalization(), keras.layers.Dropout(0.5)]
    model = keras.Sequential([keras.Input((2,)), *layers])
    model.compile("adam", "mse")
    model.optimizer.build(model.trainable_variables)
    return model


def values(variables):
    return [variable.numpy().tolist() for variable in variables]


@pytest.fixture(scope="module")
def trained():
    model = compiled()
    model.train_on_batch(np.arange(8.0).reshape(4, 2), np.ones((4, 3)))
    return model


def test_every_variable_comes_back(trained, tmp_path):
    Checkpoint(tmp_path / "checkpoint.npz", trained).save_if_due(HISTORY)
    resumed = compiled()
    assert values(resumed.non_trainable_variables) != values(trained.non_trainable_variables)
    assert Checkpoint(tmp_path / "checkpoint.npz", resumed).restore() == HISTORY
    assert values(resumed.variables) == values(trained.variables)
    assert values(resumed.optimizer.variables) == values(trained.optimizer.variables)


def test_a_checkpoint_without_non_trainable_variables_resumes(trained, tmp_path):
    saved = [variable.numpy() for variable in (*trained.trainable_variables, *trained.optimizer.variables)]
    np.savez(tmp_path / "checkpoint.npz", *saved, history=json.dumps(HISTORY))
    resumed = compiled()
    assert Checkpoint(tmp_path / "checkpoint.npz", resumed).restore() == HISTORY
    assert values(resumed.trainable_variables) == values(trained.trainable_variables)


def test_a_damaged_checkpoint_starts_the_fit_again(tmp_path):
    (tmp_path / "checkpoint.npz").write_bytes(b"PK\x03\x04")
    assert Checkpoint(tmp_path / "checkpoint.npz", compiled()).restore() == []


def test_a_checkpoint_is_its_owners_alone(trained, tmp_path):
    Checkpoint(tmp_path / "checkpoint.npz", trained).save_if_due(HISTORY)
    assert (tmp_path / "checkpoint.npz").stat().st_mode & 0o777 == 0o600

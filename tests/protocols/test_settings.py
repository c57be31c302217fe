"""Checks of a run's settings."""

import json

import numpy as np
import pytest

from experiments import angle_sweep
from gaitkeras import GaitError, Settings

run_sweep = angle_sweep.PROTOCOL.main


@pytest.mark.parametrize("value", ["abc", "0", "nan"])
def test_the_command_refuses_a_bad_rate_in_one_line(value, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_sweep(["--lr", value])
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("lr", 0),
        ("lr", float("inf")),
        ("backbone_lr", 0),
        ("epochs", 0),
        ("epochs", 1.5),
        ("batch_size", 0),
        ("finetune", "2"),
        ("finetune", None),
        ("seed", -1),
        ("seeds", 0),
        ("resolution", 0),
        ("weights", ""),
        ("out", ""),
        ("export", "no"),
        ("model", "vit"),
    ],
)
def test_a_bad_argument_is_named_and_does_not_become_the_default(name, value):
    with pytest.raises(GaitError, match=f"^{name} cannot be"):
        angle_sweep.PROTOCOL.run(**{name: value})


def test_a_misspelt_argument_is_named():
    with pytest.raises(GaitError, match="has no argument veiws"):
        angle_sweep.PROTOCOL.run(veiws=[0])


def test_numpys_numbers_become_ones_that_json_can_store():
    settings = Settings(epochs=np.int64(3), lr=np.float32(0.5))
    assert json.dumps([settings.epochs, settings.lr]) == "[3, 0.5]"

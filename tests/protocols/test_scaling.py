import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, files_of, refusal

import gaitkeras
from experiments import angle_sweep
from gaitkeras.cli import main
from pipelines import extract_features

TWO_WORKERS = ["--runner", "FnApiRunner", "--direct_num_workers", "2", "--direct_running_mode", "multi_processing"]
TWO_DEVICES = """
import sys, tensorflow as tf
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2)
from experiments.angle_sweep import PROTOCOL
from gaitkeras.vit.finetune import Fit
train = Fit.train
Fit.train = lambda *given: print("replicas:", tf.distribute.get_strategy().num_replicas_in_sync) or train(*given)
PROTOCOL.main(sys.argv[1:])
"""  # noqa: E501


def test_beam_writes_the_records_and_features_of_the_local_path(walkers, tiny_vit, tmp_path, monkeypatch, capsys):
    source = shutil.copytree(walkers / "001", tmp_path / "source/001").parent
    (source / "002-nm-01-090.pkl").touch()
    gaitkeras.convert(source, tmp_path / "local")
    main(["convert", str(source), str(tmp_path / "beam"), *TWO_WORKERS])
    assert files_of(tmp_path / "beam") == files_of(tmp_path / "local")
    assert sorted(os.listdir(tmp_path)) == ["beam", "local", "source"]

    for name, options in (("local", []), ("beam", TWO_WORKERS)):
        monkeypatch.setenv("GAITKERAS_CACHE", str(tmp_path / f"{name}-cache"))
        extract_features.main([str(tmp_path / name), "--weights", tiny_vit, "--views", "90", *options])
    local = files_of(tmp_path / "local-cache/features")
    assert files_of(tmp_path / "beam-cache/features") == local
    assert len(local) == 7 + 2  # The walks, and the two that checked int8 against float32.
    capsys.readouterr()
    angle_sweep.PROTOCOL.run(
        data=tmp_path / "beam", weights=tiny_vit, views=[90], epochs=1, export=False, out=tmp_path / "run"
    )
    assert "0 of 7 walks to compute" in capsys.readouterr().err


def test_beams_options_need_a_runner_that_exists(walkers, data, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["convert", str(walkers), str(tmp_path / "data"), "--direct_num_workers", "2"])
    assert "unrecognized arguments" in capsys.readouterr().err
    assert "Beam pipeline failed" in refusal(main, "convert", walkers, tmp_path / "data", "--runner", "Nonesuch")
    assert "no walk at 18°" in refusal(extract_features.main, data, "--views", 18)
    assert not os.listdir(tmp_path)


def test_two_devices_give_the_loss_of_one_at_the_same_global_batch(tiny, tmp_path):
    options = [*tiny, "--views", "90", "--finetune", "1", "--precision", "float32"]
    angle_sweep.PROTOCOL.main([*options, "--no-export", "--out", str(tmp_path / "one")])
    command = [sys.executable, "-c", TWO_DEVICES, *options, "--out", tmp_path / "two"]
    assert "replicas: 2" in subprocess.check_output(command, cwd=ROOT, text=True)
    one, two = (pd.read_csv(tmp_path / name / "view-090/history.csv") for name in ("one", "two"))
    np.testing.assert_allclose(two[["train_loss", "test_loss"]], one[["train_loss", "test_loss"]], rtol=1e-4)
    assert (tmp_path / "two/view-090/saved_model").is_dir()


def test_the_doctor_names_what_a_run_would_use(empty_cache, capsys):
    main(["doctor"])
    said = capsys.readouterr().out
    assert all(words in said for words in ("hf://google/vit-base-patch16-224", "beam yes", str(empty_cache)))
    assert ("int8" if gaitkeras.doctor()["GPU"] == "none" else "mixed_float16") in said
    assert not empty_cache.exists()

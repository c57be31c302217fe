"""Conversion and feature extraction on Apache Beam."""

import os
import shutil

import pytest
from support import files_of, refusal

import gaitkeras
from experiments import angle_sweep
from gaitkeras.cli import main
from gaitkeras.vit.feature_cache import FeatureCache
from pipelines import extract_features

TWO_WORKERS = ["--runner", "FnApiRunner", "--direct_num_workers", "2", "--direct_running_mode", "multi_processing"]


def test_beam_writes_the_records_and_features_of_the_local_path(walkers, tiny_vit, tmp_path, monkeypatch):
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
    monkeypatch.setattr(FeatureCache, "compute", lambda *_: pytest.fail("a feature was computed again"))
    angle_sweep.PROTOCOL.run(
        data=tmp_path / "beam", weights=tiny_vit, views=[90], epochs=1, export=False, out=tmp_path / "run"
    )


def test_beams_options_need_a_runner_that_exists(walkers, data, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["convert", str(walkers), str(tmp_path / "data"), "--direct_num_workers", "2"])
    assert "unrecognized arguments" in capsys.readouterr().err
    assert "Beam pipeline failed" in refusal(main, "convert", walkers, tmp_path / "data", "--runner", "Nonesuch")
    assert "no walk at 18°" in refusal(extract_features.main, data, "--views", 18)
    assert not os.listdir(tmp_path)

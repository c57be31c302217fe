"""Opening an encoder's folder, for embedding and as a Keras model."""

import json
import shutil
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest
from support import ROOT, aligned, refusal

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.encoder.network import network_of
from gaitkeras.encoder.stored import PACKAGED, StoredEncoder
from gaitkeras.vision.silhouettes import mirrored


@pytest.mark.parametrize("name", ["weights.npz", "graph.onnx", "traits.npy"])
def test_a_damaged_encoder_is_refused(people, tmp_path, name):
    model = shutil.copytree(PACKAGED["packaged"], tmp_path / "model")
    (model / name).write_bytes((model / name).read_bytes()[:-100])
    assert "is damaged" in refusal(main, "embed", people, "--model", model, "--out", tmp_path / "out.npz")


def test_a_newer_encoder_is_refused(people, tmp_path):
    (tmp_path / "encoder.json").write_text('{"format_version": 3}')
    assert "newer gaitkeras" in refusal(main, "embed", people, "--model", tmp_path, "--out", tmp_path / "out.npz")


OPEN_IN_KERAS = """
import sys
import gaitkeras
assert "keras" not in sys.modules
import keras, numpy as np
np.save(sys.argv[3], keras.saving.load_model(sys.argv[1])(np.load(sys.argv[2])))
assert not [name for name in sys.modules if name.startswith("gaitkeras.encoder")]
"""
EMBED_ONLY = """
import sys
import numpy as np
from gaitkeras.encoder.embedder import load_embedder
for model in sys.argv[1:]:
    embed = load_embedder(model)
    assert embed(np.zeros((9, 64, 64), np.uint8)).any() and embed.calibration
print(sorted({"tensorflow", "keras", "pandas", "scipy"} & set(sys.modules)))
"""
WALK = aligned(1)
WALKS = {"one frame": WALK[:1], "odd": WALK[:7], "mirrored": mirrored(WALK), "long": np.tile(WALK, (18, 1, 1))}


@pytest.fixture(scope="module")
def embed():
    return load_embedder()


@pytest.fixture(scope="module")
def keras_models():
    return gaitkeras.load_encoder(), network_of(StoredEncoder.load())


@pytest.mark.parametrize("name", WALKS)
def test_both_keras_models_give_the_embedders_unit_embedding(embed, keras_models, name):
    assert np.linalg.norm(embed(WALKS[name])) == pytest.approx(1)
    for model in keras_models:
        np.testing.assert_allclose(model(WALKS[name][None])[0], embed(WALKS[name]), atol=1e-4)


def test_a_saved_keras_file_opens_after_a_bare_import(embed, keras_models, tmp_path):
    walks = np.stack([WALK, mirrored(aligned(2))])
    keras_models[0].save(tmp_path / "encoder.keras")
    np.save(tmp_path / "walks.npy", walks)
    files = [tmp_path / name for name in ("encoder.keras", "walks.npy", "embeddings.npy")]
    subprocess.run([sys.executable, "-c", OPEN_IN_KERAS, *files], cwd=ROOT, check=True)
    np.testing.assert_allclose(np.load(files[2]), list(map(embed, walks)), atol=1e-4)


def test_a_keras_file_that_names_our_class_opens_as_it_did_in_0_3_1(tiny_start, tmp_path):
    network_of(StoredEncoder.load(tiny_start)).save(tmp_path / "old.keras")
    with zipfile.ZipFile(tmp_path / "old.keras") as saved:
        assert json.loads(saved.read("config.json"))["registered_name"] == "gaitkeras>Encoder"
    reopened = keras.saving.load_model(tmp_path / "old.keras")
    np.testing.assert_allclose(reopened(WALK[None])[0], load_embedder(tiny_start)(WALK), atol=1e-4)


def test_embedding_loads_no_slow_library():
    assert subprocess.check_output([sys.executable, "-c", EMBED_ONLY, *PACKAGED], cwd=ROOT, text=True) == "[]\n"


@pytest.mark.parametrize("name", PACKAGED)
def test_a_packaged_encoder_is_small(name):
    assert sum(file.stat().st_size for file in PACKAGED[name].iterdir()) < 12e6


def test_the_free_encoder_has_seen_simulated_people_only():
    (generation,) = load_embedder("free").lineage.generations
    assert generation.benchmark == "simulated" and StoredEncoder.load("free").training["started_from"] is None


def test_a_users_own_folder_called_free_is_still_theirs(tiny_start, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(tiny_start, tmp_path / "free").parent)
    assert load_embedder("free").fingerprint == load_embedder(tiny_start).fingerprint


def test_a_walk_of_any_length_keeps_its_embedding(embed):
    walk = aligned(1, frames=400)
    assert min(embed(walk) @ embed(walk[:length]) for length in (60, 99, 100, 250)) > 0.9


def test_a_walk_has_one_embedding_in_either_direction(embed):
    assert embed(WALK) @ embed(mirrored(WALK)) == pytest.approx(1)


@pytest.mark.parametrize("name", PACKAGED)
def test_a_packaged_encoder_tells_walkers_apart(name):
    embed = load_embedder(name)
    gallery, probes = (np.stack([embed(aligned(seed, take=take)) for seed in range(6)]) for take in (1, 2))
    assert (probes @ gallery.T).argmax(1).tolist() == list(range(6))

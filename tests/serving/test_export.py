import io
import json
import os
import shutil
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from PIL import Image
from support import aligned, files_of, refusal

import gaitkeras
from experiments import angle_sweep
from gaitkeras.cli import main
from gaitkeras.media.images import decode_image
from gaitkeras.serving import onnx_file, saved_model
from gaitkeras.vision.silhouettes import enlarge

# The three runtimes, as docs/serving.md uses them, in a process that cannot import this project.
ELSEWHERE = """
import json, sys
sys.modules["gaitkeras"] = sys.modules["keras"] = None
import numpy as np, onnxruntime, tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
answers = {}
for folder, name, output in json.loads(sys.argv[1]):
    inputs = {name: np.load(f"{folder}/input.npy")}
    saved = tf.saved_model.load(f"{folder}/savedmodel/1")
    # TensorFlow Serving restores the same files into a session instead.
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], f"{folder}/savedmodel/1")
        signature = graph.signature_def["serving_default"]
        served = session.run(signature.outputs[output].name, {signature.inputs[name].name: inputs[name]})
    answers[folder] = [
        served.tolist(),
        saved.signatures["serving_default"](**inputs)[output].numpy().tolist(),
        onnxruntime.InferenceSession(f"{folder}/onnx").run([output], inputs)[0].tolist(),
        Interpreter(f"{folder}/litert").get_signature_runner()(**inputs)[output].tolist(),
    ]
print(json.dumps(answers))
"""


def test_every_model_in_every_format_answers_as_keras_does_without_this_project(data, tiny_vit, tmp_path):
    common = {"data": data, "views": [90], "epochs": 1, "export": False}
    angle_sweep.PROTOCOL.run(**common, weights=tiny_vit, finetune="all", resolution=96, width=64, out=tmp_path / "vit")
    angle_sweep.PROTOCOL.run(**common, model="encoder", out=tmp_path / "walk")
    walks = np.stack([aligned(seed, frames=23) for seed in (1, 2, 3)])
    frames = np.stack([enlarge(silhouette) for silhouette in walks[0, :5]])
    vit, walk = tmp_path / "vit/view-090", tmp_path / "walk/view-090"
    cases = [
        ("packaged", gaitkeras.load_encoder(), "silhouettes", walks, "embeddings"),
        (vit, gaitkeras.load_classifier(vit)[0], "frames", frames, "logits"),
        (walk, gaitkeras.load_classifier(walk)[0], "silhouettes", walks, "logits"),
    ]
    jobs, expected = [], []
    for number, (model, keras_model, name, inputs, output) in enumerate(cases):
        for kind in ("savedmodel", "onnx", "litert"):
            main(["export", str(model), "--format", kind, "--out", str(tmp_path / f"{number}/{kind}")])
        np.save(tmp_path / f"{number}/input.npy", inputs)
        jobs.append((str(number), name, output))
        expected.append(keras_model(inputs).numpy())
    printed = subprocess.check_output([sys.executable, "-c", ELSEWHERE, json.dumps(jobs)], cwd=tmp_path, text=True)
    for answers, wanted in zip(json.loads(printed).values(), expected, strict=True):
        np.testing.assert_allclose(answers, [wanted] * 4, atol=1e-3)


def test_an_export_overwrites_nothing_and_a_wrong_one_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "packaged-export/7").mkdir(parents=True)
    assert gaitkeras.export_model("packaged").as_posix() == "packaged-export/8"
    before = files_of(tmp_path)
    assert "other than a model's versions" in refusal(main, "export", "packaged", "--out", ".")
    assert "already exists" in refusal(main, "export", "packaged", "--format", "onnx", "--out", "packaged-export")
    assert "is not a model" in refusal(main, "export", tmp_path)
    monkeypatch.setattr(onnx_file, "reopen", lambda served, file: lambda inputs: np.ones((len(inputs), 4096)))
    assert "has a cosine of only" in refusal(main, "export", "packaged", "--format", "onnx")
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("content", ['{"format_version": 1}', '{"format_version": 1, "classes": ["a"'])
def test_a_damaged_fit_gets_one_line(tmp_path, content):
    (tmp_path / "fit.json").write_text(content)
    assert "fit.json is damaged" in refusal(main, "export", tmp_path, "--out", tmp_path / "model")


def test_an_export_under_a_path_that_looks_like_a_pattern_opens_and_follows_the_umask(sweep, tmp_path):
    umask = os.umask(0o022)
    try:
        folder = gaitkeras.export_model(sweep / "view-090", out=tmp_path / "models [old]")
    finally:
        os.umask(umask)
    assert saved_model.load(folder).signatures["describe"]()["input_kind"] == b"silhouette"
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (folder.parent, *folder.parent.rglob("*"))}
    assert modes == {(True, 0o755), (False, 0o644)}


def test_the_encoded_signature_turns_a_photograph_as_the_command_does(sweep):
    import tensorflow as tf

    model, random = saved_model.load(sweep / "view-090/saved_model"), np.random.default_rng(0)
    picture, files = Image.fromarray(random.integers(256, size=(4, 4, 3), dtype=np.uint8)).resize((256, 256)), []
    for order, orientation in product("<>", range(1, 9)):
        (tags := Image.Exif())[0x112], tags.endian = orientation, order
        picture.save(jpeg := io.BytesIO(), "JPEG", exif=tags, quality=95)
        files.append(jpeg.getvalue())
    upright = np.stack([decode_image(file)[..., ::-1] for file in files])
    wanted = model.signatures["serving_default"](frames=tf.constant(upright))["logits"].numpy()
    found = model.signatures["encoded"](images=tf.constant(files))["logits"].numpy()
    nearest = np.abs(found[:, None] - wanted[:8]).sum(-1).argmin(1)
    assert nearest.tolist() == [*range(8)] * 2
    assert model.signatures["about"](anything=tf.constant(0))["input_kind"] == b"silhouette"


def test_a_damaged_saved_model_is_named_by_its_own_path(sweep, tmp_path):
    folder = shutil.copytree(sweep / "view-090/saved_model", tmp_path / "runs [old]")
    (folder / "variables/variables.index").write_bytes(b"")
    with pytest.raises(gaitkeras.GaitError, match=r"runs \[old\] is damaged"):
        saved_model.load(folder)

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
from support import crossing, film, records, refusal, write_frames

from experiments.frontal_view import PROTOCOL
from gaitkeras import convert, load_classifier, predict
from gaitkeras.cli import main
from gaitkeras.datasets.filming import write_video
from gaitkeras.serving import predict as prediction
from gaitkeras.vision.silhouettes import align, enlarge

ALONE = """
import json, sys, numpy, tensorflow as tf
sys.modules["gaitkeras"] = sys.modules["keras_hub"] = None
model, frames = tf.saved_model.load("saved_model"), numpy.load("frames.npy")
raw = model.signatures["serving_default"](frames=tf.constant(frames))
encoded = model.signatures["encoded"](images=tf.stack([tf.io.encode_png(frame) for frame in frames]))
small = model.signatures["serving_default"](frames=tf.constant(frames[:1, ::4, ::4]))
texts = [raw["label"], encoded["label"], model.signatures["describe"]()["classes"], small["label"]]
print(json.dumps([[name.decode() for name in names.numpy()] for names in texts] + [raw["logits"].numpy().tolist()]))
"""


def test_a_saved_model_works_without_this_project_and_holds_its_weights_once(sweep, data, tmp_path):
    rows = pd.read_csv(sweep / "view-090/predictions.csv", dtype={"subject": str})
    walks = {(one["subject"].decode(), one["condition"].decode(), one["take"]): one["frames"] for one in records(data)}
    frames = np.stack([walks[row.subject, row.condition, row.take][row.frame] for row in rows.itertuples()])
    np.save(tmp_path / "frames.npy", frames)
    saved = shutil.copytree(sweep / "view-090/saved_model", tmp_path / "saved_model")
    output = subprocess.check_output([sys.executable, "-c", ALONE], cwd=tmp_path)
    raw, encoded, classes, small, logits = json.loads(output)
    assert raw == encoded
    assert np.mean(raw == rows["predicted"]) >= 0.95
    assert (classes, len(small)) == (["bg", "cl", "nm"], 1)
    model, _ = load_classifier(sweep / "view-090")
    np.testing.assert_allclose(logits, model.predict(frames, verbose=0), atol=1e-3)
    assert next(saved.glob("variables/*.data*")).stat().st_size < 1.1 * 4 * model.count_params()


def test_predict_on_raw_frames_gives_the_runs_answers(sweep, walkers, capsys):
    rows = pd.read_csv(sweep / "view-090/predictions.csv", dtype={"subject": str}).query("frame == 0")
    folders = [str(walkers / f"{row.subject}/{row.condition}-{row.take:02d}/090") for row in rows.itertuples()]
    main(["predict", str(sweep / "view-090/saved_model"), *folders, "--json"])
    output = capsys.readouterr()
    assert [answer["label"] for answer in json.loads(output.out)] == rows["walk_predicted"].tolist()
    assert "SYNTHETIC" in output.err


def test_a_silhouette_model_gets_silhouettes_cut_from_video_and_never_rgb(sweep, tmp_path, monkeypatch):
    model, (seen, _) = sweep / "view-090/saved_model", crossing()
    scenes, fed = film(seen, 3), []
    monkeypatch.setattr(prediction, "_load", lambda *_: lambda frames: fed.extend(frames) or np.zeros((6, 3)))
    (answer,) = predict(model, write_video(tmp_path / "walk.avi", scenes))
    for encoded, index in zip(fed, answer.frame_indices, strict=True):
        given = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR) > 127
        truth = enlarge(align(seen[index])) > 127
        assert (given & truth).sum() / (given | truth).sum() > 0.85
    photo = write_frames(tmp_path / "photo", scenes[20:21]) / "001.png"
    assert "trained on silhouettes" in refusal(main, "predict", model, photo)


def test_an_rgb_model_takes_video_and_refuses_masks(tiny_vit, walkers, tmp_path):
    for subject in (1, 2):
        for take in (1, 5):
            video = write_video(tmp_path / f"video/00{subject}-nm-0{take}-000.avi", film(crossing(take)[0], subject))
    convert(tmp_path / "video", tmp_path / "data")
    PROTOCOL.run(data=tmp_path / "data", weights=tiny_vit, epochs=30, lr=0.03, out=tmp_path / "run")
    model = tmp_path / "run/view-000/saved_model"
    assert predict(model, video)[0].label == "002"
    assert "trained on RGB" in refusal(main, "predict", model, walkers / "001/nm-01/090")


def test_one_bad_input_loses_no_other(sweep, walkers, tmp_path, capsys):
    model = sweep / "view-090/saved_model"
    assert "absent: does not exist" in refusal(main, "predict", model, tmp_path / "absent", walkers / "001/nm-01")
    assert len(capsys.readouterr().out.splitlines()) == 3
    assert "not a gaitkeras SavedModel" in refusal(main, "predict", tmp_path, walkers)
    damaged = shutil.copytree(model, tmp_path / "damaged")
    (damaged / "saved_model.pb").write_bytes(b"cut")
    assert "is damaged" in refusal(main, "predict", damaged, walkers / "001/nm-01")


def test_a_version_1_saved_model_still_answers(sweep, walkers, tmp_path):
    old = shutil.copytree(sweep / "view-090/saved_model", tmp_path / "saved_model")
    card = {"classes": ["bg", "cl", "nm"], "input_kind": "silhouette", "sampling": {"method": "gait", "frames": 6}}
    (old / "assets.extra/gaitkeras.json").write_text(json.dumps({"format_version": 1, **card, "synthetic": True}))
    assert predict(old, walkers / "001/nm-01/090") == predict(sweep / "view-090/saved_model", walkers / "001/nm-01/090")

"""The segmenter's training, on a few drawn people. Nothing is downloaded."""

import cv2
import numpy as np
import onnxruntime
import pytest
from support import film, masks

from gaitkeras.segmenter_training import decoys, material, networks, samples, train
from pipelines import train_segmenter


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    for name in ("people", "scenes", "objects"):
        (root / name).mkdir()
    for seed in range(3):
        mask = masks(seed, view=0, frames=1)
        cv2.imwrite(root / f"people/{seed}.jpg", film(mask, seed)[0])
        cv2.imwrite(root / f"people/{seed}.png", mask[0] // 255)
    cv2.imwrite(root / "scenes/wall.jpg", film(0 * mask, 5)[0])
    cv2.imwrite(
        root / "objects/ball.png", cv2.circle(np.zeros((50, 50, 4), np.uint8), (25, 25), 20, (0, 0, 255, 255), -1)
    )
    return root


@pytest.fixture
def no_teacher(monkeypatch):
    monkeypatch.setattr(material, "needs_extra", lambda *_: None)
    monkeypatch.setattr(material, "people_boxes", lambda pictures: ([] for _ in pictures))


def test_a_samples_masks_show_one_person_in_the_middle_or_nobody(folders, no_teacher, tmp_path):
    trained, _ = material.Material.load(folders / "people", folders / "scenes", folders / "objects", tmp_path / "boxes")
    targets = np.stack([samples.mask_sample(trained, np.random.default_rng(seed))[1] for seed in range(100)])
    assert (targets[..., 0] <= targets[..., 1] + 1e-4).all()
    boxes = np.array([cv2.boundingRect(np.uint8(whole > 0.5)) for whole in targets[..., 1] if whole.any()])
    assert 60 < len(boxes) < 95
    assert np.median(boxes[:, :2] + boxes[:, 2:] / 2, 0) == pytest.approx((24, 40), abs=1.5)
    assert np.median(boxes[:, 3]) == pytest.approx(68, abs=2)


def test_the_command_writes_two_networks_that_read_any_size(folders, no_teacher, tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "imagenet_weights", dict)
    for module, name in ((decoys, "SEARCHED_PICTURES"), (train, "SCORED_BATCHES"), (train, "TYPICAL_BATCHES")):
        monkeypatch.setattr(module, name, 1)
    options = [f"--{name}={folders / name}" for name in ("people", "scenes", "objects")]
    train_segmenter.main([*options, "--out", str(tmp_path), "--mask-steps", "2", "--proposal-steps", "2"])
    for name, shape in (("masks", (1, 32, 48, 3)), ("proposals", (1, 8, 12, 4))):
        session = onnxruntime.InferenceSession(tmp_path / f"{name}.onnx")
        (answer,) = session.run(None, {"pixels": np.zeros((1, 64, 96, 3), np.uint8)})
        assert answer.shape == shape and np.isfinite(answer).all()

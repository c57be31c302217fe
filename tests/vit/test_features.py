import shutil

import cv2
import numpy as np
import pytest
from support import masks, write_frames

from gaitkeras import Settings, convert
from gaitkeras.datasets.decoding import decode_frames
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.evaluation.classification import cosines
from gaitkeras.training.chain import through
from gaitkeras.vit import precision
from gaitkeras.vit.backbone import fingerprint, resample_positions, stages_of
from gaitkeras.vit.cost import count_flops
from gaitkeras.vit.extractor import Extractor
from gaitkeras.vit.feature_cache import FeatureCache
from gaitkeras.vit.int8.calibration import drawn_frames
from gaitkeras.vit.int8.quantise import Dense, quantise
from gaitkeras.vit.pretrained import Pretrained

DRAWN = drawn_frames()


@pytest.fixture(scope="module")
def pretrained(tiny_vit):
    """With every bias and norm moved off its start, so that a kernel that forgets one is caught."""
    loaded = Pretrained.load("vit-b16", tiny_vit)
    random = np.random.default_rng(0)
    for weight in loaded.backbone.weights:
        if weight.name in ("bias", "beta", "gamma"):
            weight.assign_add(random.normal(0, 0.3, weight.shape).astype(np.float32))
    return Pretrained(loaded.name, loaded.weights, loaded.backbone, fingerprint(loaded.backbone))


@pytest.fixture
def two_walks(data):
    return EncodedWalks(data, frozenset(Metadata.load(data).walks[:2]))


@pytest.mark.parametrize(("kernel", "error"), [("float32", 1e-6), ("int8", 1e-3), ("mixed_bfloat16", 1e-3)])
@pytest.mark.parametrize("trained_blocks", [0, 1, 3])
def test_each_kernel_gives_keras_hubs_class_token(pretrained, two_walks, kernel, error, trained_blocks):
    frames = decode_frames(next(iter(two_walks))[1]).numpy()[:2]
    values = Extractor(pretrained, kernel, DRAWN, trained_blocks).kernel(frames)
    stages = stages_of(pretrained.backbone)
    features = np.asarray(through(stages[len(stages) - trained_blocks :], values))
    expected = pretrained.backbone(frames / 127.5 - 1).numpy()[:, 0]
    assert cosines(features, expected).min() > 1 - error


@pytest.mark.parametrize("seed", range(3))
def test_int8_weights_cannot_overflow_a_16_bit_pair_sum(seed):
    random = np.random.default_rng(seed)
    kernel, inputs = random.normal(size=(130, 40)).astype("f"), random.normal(3, 1, (200, 130)).astype("f")
    layer = quantise(Dense(kernel, np.ones(40, "f")), inputs, centre=bool(seed))
    assert np.abs(layer.kernel[::2].astype(int) + layer.kernel[1::2]).max() <= 128
    outputs = (inputs * layer.gain + layer.shift) @ layer.kernel * layer.scale + layer.bias
    np.testing.assert_allclose(outputs, inputs @ kernel + 1, atol=0.6)


def test_positions_are_resampled_bicubically_and_the_class_tokens_is_kept():
    positions = np.random.default_rng(0).normal(size=(197, 3)).astype(np.float32)
    resampled = resample_positions(positions, 16)
    np.testing.assert_array_equal(resampled[0], positions[0])
    expected = cv2.resize(positions[1:].reshape(14, 14, 3), (16, 16), interpolation=cv2.INTER_CUBIC)
    np.testing.assert_allclose(resampled[1:].reshape(16, 16, 3), expected, atol=1e-4)


def test_flops_match_a_count_by_hand(pretrained):
    block = 65 * (4 * 32 * 32 + 2 * 32 * 64) + 2 * 65 * 65 * 32
    assert count_flops(pretrained.backbone) == 2 * (64 * 32 * 32 * 3 * 32 + 3 * block)


def test_the_key_follows_weights_precision_calibration_and_depth(pretrained, tiny_vit, tmp_path):
    original = Pretrained.load("vit-b16", tiny_vit)
    moved = Pretrained.load("vit-b16", str(shutil.copytree(tiny_vit, tmp_path / "moved")))
    assert Extractor(moved, "int8", DRAWN[::2].copy()).key == Extractor(original, "int8", DRAWN[::2].copy()).key
    variants = [
        (original, "int8", DRAWN, 0),
        (pretrained, "int8", DRAWN, 0),
        (original, "float32", DRAWN, 0),
        (original, "int8", DRAWN[::2].copy(), 0),
        (original, "int8", DRAWN, 1),
    ]
    assert len({Extractor(*variant).key for variant in variants}) == len(variants)


def test_a_walk_with_new_content_is_computed_again(pretrained, tmp_path):
    cache, features = FeatureCache(Extractor(pretrained, "int8", DRAWN)), []
    for seed in (1, 2):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        walks = convert(write_frames(tmp_path / "001/nm-01/090", masks(seed)), tmp_path / "data").walks
        features.append(np.load(cache.fill(EncodedWalks(tmp_path / "data", frozenset(walks)))[walks[0]]))
    assert not np.allclose(*features)


def test_a_damaged_cache_is_rebuilt(pretrained, two_walks, empty_cache, capsys):
    file, _ = FeatureCache(Extractor(pretrained, "int8", DRAWN)).fill(two_walks).values()
    before = file.read_bytes()
    for damaged in (file, next(empty_cache.rglob("block-00.bin"))):
        damaged.write_bytes(damaged.read_bytes()[:-20] + bytes(20))
    FeatureCache(Extractor(pretrained, "int8", DRAWN)).fill(two_walks)
    assert "1 of 2 walks to compute" in capsys.readouterr().err
    assert file.read_bytes() == before


def test_a_kernel_that_strays_on_the_data_is_not_chosen(pretrained, data, monkeypatch):
    assert precision.choose_kernel(Settings(), pretrained, data, Metadata.load(data), 0)[0] != "float32"
    monkeypatch.setattr(precision, "MIN_COSINE", 1.0)
    assert precision.choose_kernel(Settings(), pretrained, data, Metadata.load(data), 0)[0] == "float32"

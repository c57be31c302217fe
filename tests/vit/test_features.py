"""A frozen ViT's kernels and their cache."""

import shutil

import numpy as np
import pytest
from support import masks, write_frames

from gaitkeras import convert
from gaitkeras.datasets.decoding import decode_frames
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.evaluation.classification import cosines
from gaitkeras.training.chain import through
from gaitkeras.vit import precision
from gaitkeras.vit.backbone import fingerprint, stages_of, whole_backbone
from gaitkeras.vit.cost import count_flops
from gaitkeras.vit.extractor import Extractor
from gaitkeras.vit.feature_cache import FeatureCache
from gaitkeras.vit.int8.calibration import drawn_frames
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
    expected = whole_backbone(pretrained.backbone)(frames / 127.5 - 1).numpy()[:, 0]
    assert cosines(features, expected).min() > 1 - error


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


def test_a_damaged_cache_is_rebuilt(pretrained, two_walks, empty_cache):
    file, intact = FeatureCache(Extractor(pretrained, "int8", DRAWN)).fill(two_walks).values()
    before, written = file.read_bytes(), intact.stat().st_mtime_ns
    for damaged in (file, next(empty_cache.rglob("block-00.bin"))):
        damaged.write_bytes(damaged.read_bytes()[:-20] + bytes(20))
    FeatureCache(Extractor(pretrained, "int8", DRAWN)).fill(two_walks)
    assert intact.stat().st_mtime_ns == written
    assert file.read_bytes() == before


def test_a_kernel_that_strays_on_the_data_is_not_chosen(pretrained, data, monkeypatch):
    assert precision.choose_kernel("auto", 0, pretrained, data, Metadata.load(data), 0)[0] != "float32"
    monkeypatch.setattr(precision, "MIN_PROBE_COSINE", 1.0)
    assert precision.choose_kernel("auto", 0, pretrained, data, Metadata.load(data), 0)[0] == "float32"


def test_flops_match_a_count_by_hand(pretrained):
    block = 65 * (4 * 32 * 32 + 2 * 32 * 64) + 2 * 65 * 65 * 32
    assert count_flops(pretrained.backbone) == 2 * (64 * 32 * 32 * 3 * 32 + 3 * block)


def test_cached_features_are_their_owners_alone(pretrained, two_walks, empty_cache):
    files = FeatureCache(Extractor(pretrained, "float32", DRAWN)).fill(two_walks).values()
    assert [path.stat().st_mode & 0o777 for path in (empty_cache, *files)] == [0o700, 0o600, 0o600]

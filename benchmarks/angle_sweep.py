"""The main job's tuned path against plain float32 keras-hub. Run it with nothing else running.

python -m benchmarks.angle_sweep --data DATA
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import run_module, timed
from experiments.angle_sweep import VIEWS
from gaitkeras._support.command import Parser, command, count
from gaitkeras.protocols.closed_set.settings import Settings

ROUNDS = 3


def plain_fit_rates(backbone: Any, scaled: np.ndarray, batch: int) -> tuple[float, float]:
    """Frames a second of a plain `model.fit` over the frozen backbone: when training, and when testing."""
    import keras

    backbone.trainable = False
    model = keras.Model(backbone.input, keras.layers.Dense(3, activation="softmax")(backbone.output[:, 0]))
    model.compile("adam", "sparse_categorical_crossentropy")
    frames = scaled[: 2 * batch]
    labels = np.arange(len(frames)) % 3
    rates = []
    for step in (model.fit, model.evaluate):
        step(frames[:1], labels[:1], batch_size=batch, verbose=0)
        rates.append(len(frames) / timed(lambda step=step: step(frames, labels, batch_size=batch, verbose=0))[0])
    return rates[0], rates[1]


def compare(data: Path, sample_size: int) -> None:
    from gaitkeras.datasets.decoding import decode_frames
    from gaitkeras.datasets.metadata import Metadata
    from gaitkeras.datasets.records import EncodedWalks
    from gaitkeras.evaluation.classification import cosines
    from gaitkeras.evaluation.splits import TRAIN_SHARE
    from gaitkeras.vit.backbone import FRAME_OFFSET, FRAME_SCALE, whole_backbone
    from gaitkeras.vit.extractor import Extractor, fastest_precision
    from gaitkeras.vit.feature_cache import FeatureCache
    from gaitkeras.vit.int8.calibration import calibration_frames
    from gaitkeras.vit.pretrained import Pretrained

    metadata, settings = Metadata.load(data), Settings()
    walks = [walk for walk in metadata.walks if walk.view in VIEWS]
    chosen = np.random.default_rng(0).permutation(len(walks))[:sample_size]
    sample = list(dict(EncodedWalks(data, frozenset(walks[index] for index in chosen))).values())
    scaled = (
        np.concatenate([decode_frames(frames) for frames in sample]).astype(np.float32) * FRAME_SCALE + FRAME_OFFSET
    )
    pretrained = Pretrained.load(settings.model)
    cache = FeatureCache(Extractor(pretrained, fastest_precision(), calibration_frames(data, metadata)))
    cache.fill(EncodedWalks(data, frozenset(walks)))

    # The tuned time includes decoding and writing the cache; the plain time includes neither.
    backbone, walk_frames = whole_backbone(pretrained.backbone), metadata.sampling.frames
    by_walk = scaled.reshape(len(sample), walk_frames, *scaled.shape[1:])
    cache.extractor.kernel(decode_frames(sample[0]))
    backbone.predict_on_batch(by_walk[0])
    tuned_rate, plain_rate, reference = 0.0, 0.0, []
    with tempfile.TemporaryDirectory() as empty:
        cache.folder = Path(empty)
        # The two take turns and each keeps its best round, as a shared machine's speed drifts.
        for part in np.array_split(np.arange(len(sample)), ROUNDS):
            seconds, _ = timed(lambda part=part: list(cache.compute(sample[index] for index in part)))
            tuned_rate = max(tuned_rate, len(part) * walk_frames / seconds)
            seconds, tokens = timed(lambda part=part: [backbone.predict_on_batch(by_walk[index]) for index in part])
            plain_rate = max(plain_rate, len(part) * walk_frames / seconds)
            reference += [walk[:, 0] for walk in tokens]
        features = np.concatenate([np.load(cache.path(frames)) for frames in sample])
    train_rate, test_rate = plain_fit_rates(backbone, scaled, settings.batch_size)
    with tempfile.TemporaryDirectory() as run:
        cached = run_module("experiments.angle_sweep", "--lr", "1e-4", "--data", data, "--out", run)

    frames, agreement = len(walks) * metadata.sampling.frames, cosines(features, np.concatenate(reference))
    tuned_sweep = frames / tuned_rate + cached.seconds
    plain_sweep = settings.epoch_count * frames * (TRAIN_SHARE / train_rate + (1 - TRAIN_SHARE) / test_rate)
    print(
        f"\n{len(scaled)} {'SYNTHETIC ' * metadata.synthetic}{metadata.input_kind} frames",
        f"plain float32: {plain_rate:.2f} frames/s",
        f"{cache.extractor.precision}: {tuned_rate:.2f} frames/s",
        f"features: {tuned_rate / plain_rate:.2f}× as fast",
        f"cosine to float32: worst {agreement.min():.5f}, mean {agreement.mean():.5f}",
        f"sweep, features cached: {cached}",
        f"sweep of {frames:,} frames, empty cache (extrapolated): {tuned_sweep / 60:.0f} min",
        f"plain model.fit (extrapolated): {plain_sweep / 3600:.0f} h, {plain_sweep / tuned_sweep:.0f}× as long",
        sep="\n",
    )


if __name__ == "__main__":
    parser = Parser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a converted data set")
    parser.add_argument("--walks", type=count, default=18, help="walks to time the backbone on (18)")
    options = parser.parse_args()
    with command():
        compare(options.data, options.walks)

"""Choosing the fastest precision that keeps the features right on this machine and this data."""

import numpy as np

from gaitkeras.console import say
from gaitkeras.data.records import EncodedWalks
from gaitkeras.kernels.extractor import Extractor, fastest_precision
from gaitkeras.models.pretrained import Pretrained
from gaitkeras.training.feature_cache import FeatureCache
from gaitkeras.training.settings import Settings

# Every frame should reach 0.999. The probe is a dozen frames, so it is held to more.
MIN_COSINE = 0.9993


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray((first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1))


def training_policy(precision: str) -> str:
    """The Keras policy of the layers that train: int8 has no gradients."""
    return "float32" if precision == "int8" else precision


def choose_precision(settings: Settings, pretrained: Pretrained, calibration: np.ndarray, probe: EncodedWalks) -> str:
    """Resolve `auto`, trying the fast kernel against float32 on the probe's walks."""
    precision = fastest_precision() if settings.precision == "auto" else settings.precision
    if settings.finetune == "all":
        return training_policy(precision)
    if settings.precision != "auto":
        return precision

    def features(kernel: str) -> np.ndarray:
        files = FeatureCache(Extractor(pretrained, kernel, calibration)).fill(probe, quiet=True).values()
        return np.concatenate([np.load(file) for file in files])

    worst = cosines(features(precision), features("float32")).min()
    if worst >= MIN_COSINE:
        return precision
    say(f"{precision} gives a cosine of only {worst:.4f} to float32 on this data, so float32 is used.")
    return "float32"

"""Choosing the fastest precision that keeps the features right on this machine and this data."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from gaitkeras._support.console import say
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.evaluation.classification import cosines
from gaitkeras.training.onednn import training_precision
from gaitkeras.vit.extractor import Extractor, fastest_precision
from gaitkeras.vit.feature_cache import FeatureCache
from gaitkeras.vit.int8.calibration import calibration_frames
from gaitkeras.vit.pretrained import Pretrained

# Every frame should reach a cosine of 0.999 to float32. Only a dozen frames are tried, so they are held to more.
MIN_PROBE_COSINE = 0.9993


def training_policy(precision: str) -> str:
    """Return the Keras policy of the layers that train. It is never int8, which has no gradients."""
    return "float32" if precision == "int8" else precision


def cropped_policy() -> str:
    """Return the fastest policy for a ViT that reads only the middle columns.

    On whole frames a CPU stays in float32, so that the runs which an earlier release began still resume.
    """
    return "mixed_bfloat16" if training_precision() == "bfloat16" else training_policy(fastest_precision())


def choose_kernel(
    asked: str,
    finetune: int | str,
    pretrained: Pretrained,
    data: Path,
    metadata: Metadata,
    view: int,
    is_cropped: bool = False,
) -> tuple[str, np.ndarray]:
    """Return the precision and int8's calibration frames. `auto` is tried against float32 on walks of this view."""
    fastest = cropped_policy() if is_cropped else fastest_precision()
    precision = fastest if asked == "auto" else asked
    if finetune == "all":
        precision = training_policy(precision)
    calibration = calibration_frames(data, metadata) if precision == "int8" else np.empty(0)
    if finetune == "all" or asked != "auto":
        return precision, calibration
    # The same two walks for every seed and rate, so that the check is cached with the features.
    at_view = [walk for walk in metadata.walks if walk.view == view]
    probe = EncodedWalks(data, frozenset([at_view[0], at_view[-1]]))

    def features(kernel: str) -> np.ndarray:
        files = FeatureCache(Extractor(pretrained, kernel, calibration)).fill(probe, quiet=True).values()
        return np.concatenate([np.load(file) for file in files])

    # Building float32's graphs takes one core for seconds, which the other kernel's run can use meanwhile.
    with ThreadPoolExecutor(1) as pool:
        exact = pool.submit(features, "float32")
        worst = cosines(features(precision), exact.result()).min()
    if worst >= MIN_PROBE_COSINE:
        return precision, calibration
    say(f"{precision} gives a cosine of only {worst:.4f} to float32 on this data, so float32 is used.")
    return "float32", calibration

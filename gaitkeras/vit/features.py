"""Filling the feature cache ahead of the experiments, here or on Beam."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitkeras._support import beam as beam_runner
from gaitkeras._support.arguments import not_empty, one_of
from gaitkeras._support.files import cache_folder
from gaitkeras._support.loading import large_imports
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.splits import check_view
from gaitkeras.vit.presets import BACKBONES, PRECISIONS

if TYPE_CHECKING:
    from gaitkeras.datasets.records import EncodedWalks

# Beam gets at most this many parts, because each part scans all the records of its view.
MAX_PARTS = 256


def extract_features(
    data: Path | str,
    model: str = "vit-b16",
    weights: str | None = None,
    views: Sequence[int] | None = None,
    precision: str = "auto",
    beam: Sequence[str] | None = None,
) -> Path:
    """Compute a frozen ViT's features ahead of the experiments, which then find them in the cache.

    Args:
        data: A converted data set.
        model: "vit-b16" or "vit-l32".
        weights: A keras-hub preset, an `hf://` name or a local folder. None stands for the model's ImageNet weights.
        views: The views to compute, in degrees. None stands for all that the data has.
        precision: "auto", "float32", "int8", "mixed_float16" or "mixed_bfloat16". The experiments must use the same.
        beam: The options of an Apache Beam pipeline to do the work on. None uses this machine's cores.

    Returns:
        The folder in the cache that holds the features. Those that it already had are not computed again.

    Raises:
        GaitError: If an argument is out of range, the data lacks a view, or the weights cannot be had.

    Example:
        >>> folder = gaitkeras.extract_features("data", views=[0, 18])
    """
    not_empty(data=data, weights=weights)
    one_of("model", model, tuple(BACKBONES))
    one_of("precision", precision, PRECISIONS)
    if views is not None and not len(views):
        raise GaitError("views cannot be empty: name some, or leave it out for all")
    data = Path(data).absolute()
    metadata = Metadata.load(data)
    metadata.check_frames(data)
    present = sorted({walk.view for walk in metadata.walks})
    chosen = present if views is None else list(views)
    for view in chosen:
        check_view(view, present)
    options = None if beam is None else beam_runner.pipeline_options(beam)

    with large_imports():
        from gaitkeras.datasets.records import EncodedWalks
        from gaitkeras.vit.extractor import Extractor
        from gaitkeras.vit.feature_cache import FeatureCache
        from gaitkeras.vit.precision import choose_kernel
        from gaitkeras.vit.pretrained import Pretrained

    pretrained = Pretrained.load(model, weights)
    precision, calibration = choose_kernel(precision, 0, pretrained, data, metadata, chosen[0])
    cache = FeatureCache(Extractor(pretrained, precision, calibration))
    walks = EncodedWalks(data, frozenset(walk for walk in metadata.walks if walk.view in chosen))
    if options is None:
        cache.fill(walks)
    elif lacking := sorted(cache.survey(walks)[1], key=lambda walk: (walk.view, walk)):
        if precision == "int8":
            _ = cache.extractor.kernel  # Its weights are rounded here, once, and the workers find them in the cache.
        shares = np.array_split(np.array(lacking), min(len(lacking), MAX_PARTS))
        parts = [replace(walks, walks=frozenset(share)) for share in shares]
        kernel = model, pretrained.weights, precision, calibration
        beam_runner.run_parts(partial(_start_worker, cache_folder().absolute(), parts, *kernel), len(parts), options)
        if cache.survey(walks)[1]:
            raise GaitError(f"Beam's workers did not fill {cache.folder}: set GAITKERAS_CACHE to a disk they share")
    return cache.folder


def _start_worker(
    cache_root: Path, parts: list[EncodedWalks], model: str, weights: str, precision: str, calibration: np.ndarray
) -> Callable[[int], Any]:
    from gaitkeras.vit.extractor import Extractor
    from gaitkeras.vit.feature_cache import FeatureCache
    from gaitkeras.vit.pretrained import Pretrained

    os.environ["GAITKERAS_CACHE"] = str(cache_root)
    cache = FeatureCache(Extractor(Pretrained.load(model, weights), precision, calibration))
    return lambda number: cache.fill(parts[number], quiet=True)

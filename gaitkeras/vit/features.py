"""Filling the feature cache ahead of the experiments, here or on Beam."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitkeras._support import beam as beam_runner
from gaitkeras._support.files import cache_folder
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.splits import check_view
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.vit.presets import BACKBONES

if TYPE_CHECKING:
    from gaitkeras.datasets.records import EncodedWalks

# Each part scans its view's records, so their number is bounded.
MAX_PARTS = 256


def extract_features(
    data: Path | str,
    model: str = "vit-b16",
    weights: str | None = None,
    views: Sequence[int] | None = None,
    precision: str = "auto",
    beam: Sequence[str] | None = None,
) -> Path:
    """Compute the features that the cache lacks, and return their folder. `beam` are a Beam pipeline's options."""
    data, settings = Path(data).absolute(), Settings(model=model, weights=weights, precision=precision)
    if model not in BACKBONES:
        raise GaitError(f"{model} has no frozen features: give one of {', '.join(BACKBONES)}")
    metadata = Metadata.load(data)
    present = sorted({walk.view for walk in metadata.walks})
    for view in views or ():
        check_view(view, present)
    options = None if beam is None else beam_runner.pipeline_options(beam)

    from gaitkeras.datasets.records import EncodedWalks
    from gaitkeras.vit.extractor import Extractor
    from gaitkeras.vit.feature_cache import FeatureCache
    from gaitkeras.vit.precision import choose_kernel
    from gaitkeras.vit.pretrained import Pretrained

    pretrained, chosen = Pretrained.load(model, weights), views or present
    precision, calibration = choose_kernel(settings, pretrained, data, metadata, chosen[0])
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
    cache_root: Path, parts: list["EncodedWalks"], model: str, weights: str, precision: str, calibration: np.ndarray
) -> Callable[[int], Any]:
    from gaitkeras.vit.extractor import Extractor
    from gaitkeras.vit.feature_cache import FeatureCache
    from gaitkeras.vit.pretrained import Pretrained

    os.environ["GAITKERAS_CACHE"] = str(cache_root)
    cache = FeatureCache(Extractor(Pretrained.load(model, weights), precision, calibration))
    return lambda number: cache.fill(parts[number], quiet=True)

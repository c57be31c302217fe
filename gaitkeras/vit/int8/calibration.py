"""The int8 graphs of a backbone, tuned once on a few typical frames and kept in the cache."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from gaitkeras._support.console import progress
from gaitkeras._support.files import read_checked, write_checked
from gaitkeras.datasets.decoding import decode_frames
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.datasets.synthetic import Walker
from gaitkeras.vision.silhouettes import align, enlarge
from gaitkeras.vit.int8.onnx_block import int8_block
from gaitkeras.walks import TAKES, VIEWS

# The rounding of the weights is tuned on this many frames.
CALIBRATION_FRAMES = 16


def drawn_frames() -> np.ndarray:
    masks = [
        Walker.from_seed(seed).walk(list(TAKES)[seed % len(TAKES)], VIEWS[3 * seed % len(VIEWS)], seed, frames=1)[0]
        for seed in range(CALIBRATION_FRAMES)
    ]
    return np.stack([enlarge(align(mask)) for mask in masks])


def calibration_frames(data: Path, metadata: Metadata) -> np.ndarray:
    """Drawn silhouettes stand in for real ones, so all such data sets share a kernel and its features.

    Drawn scenes do not stand in for RGB: there the frames come from the first walks of each view.
    """
    if metadata.input_kind == "silhouette":
        return drawn_frames()
    seen: Counter[int] = Counter()
    place_in_view = {}
    for walk in metadata.walks:
        place_in_view[walk] = seen[walk.view] = seen[walk.view] + 1
    first = sorted(metadata.walks, key=place_in_view.__getitem__)[:CALIBRATION_FRAMES]
    encoded = [frame for _, frames in sorted(EncodedWalks(data, frozenset(first))) for frame in frames]
    return np.asarray(
        decode_frames([encoded[at] for at in np.linspace(0, len(encoded) - 1, CALIBRATION_FRAMES, dtype=int)])
    )


def int8_graphs(stages: list[Any], frames: np.ndarray, folder: Path) -> list[bytes]:
    """Return a graph for every full block, from `folder` if it holds them all."""
    embed, *blocks, _ = stages
    paths = [folder / f"block-{index:02d}.bin" for index in range(len(blocks))]
    graphs = [graph for path in paths if (graph := read_checked(path))]
    if len(graphs) < len(blocks):
        graphs, tokens = [], embed(frames).numpy()
        for block, path in progress(zip(blocks, paths, strict=True), "Preparing int8", len(blocks), "block"):
            graph, tokens = int8_block(block, tokens)
            write_checked(path, graph)
            graphs.append(graph)
    return graphs

"""The int8 graphs of a backbone, tuned once on drawn frames and kept in the cache.

Drawn frames, not the user's, so that a walk's features never depend on what else its data set holds.
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gaitkeras.console import progress
from gaitkeras.data.synthetic import Walker, film
from gaitkeras.files import read_checked, write_checked
from gaitkeras.kernels.onnx_block import int8_block
from gaitkeras.vision.silhouettes import FRAME_SIZE, align, enlarge
from gaitkeras.walks import TAKES, VIEWS, InputKind

CALIBRATION_FRAMES = 16


def calibration_frames(kind: InputKind) -> np.ndarray:
    frames = []
    for seed in range(CALIBRATION_FRAMES):
        condition, view = list(TAKES)[seed % len(TAKES)], VIEWS[3 * seed % len(VIEWS)]
        masks = Walker.from_seed(seed).walk(condition, view, take=seed, frames=1)
        if kind == "rgb":
            frames.append(cv2.resize(film(masks, seed)[0], (FRAME_SIZE, FRAME_SIZE)))
        else:
            frames.append(enlarge(align(masks[0])))
    return np.stack(frames)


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

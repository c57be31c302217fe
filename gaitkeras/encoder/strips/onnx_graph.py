"""The encoder as an ONNX graph, which is written directly so that embedding needs neither Keras nor a converter."""

from collections.abc import Mapping

import numpy as np
from onnx import ModelProto, TensorProto, helper

from gaitkeras._support.onnx_graph import Graph
from gaitkeras.encoder.strips import design as constants
from gaitkeras.encoder.strips.design import StripDesign
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE

# The version of ONNX's operators that the graph is written for.
OPSET = 18


def encoder_graph(design: StripDesign, weights: Mapping[str, np.ndarray]) -> ModelProto:
    """Compute what `network.Encoder` does, from `silhouettes` (walks, frames, 64, 64) to `embeddings`."""
    g = Graph()
    frames, mirrored = (
        g.Cast(g.Slice("silhouettes", [part.start], [part.stop], [3], [part.step or 1]), to=TensorProto.FLOAT)
        for part in (constants.COLUMNS, constants.MIRRORED_COLUMNS)
    )
    length = g.Gather(g.Shape(frames), 1)
    last = g.Sub(length, 1)
    later = g.Gather(frames, g.Min(g.Add(g.Range(0, length, 1), constants.HEADING_LAG), last), axis=1)
    motion = g.MatMul(g.Transpose(frames, perm=[0, 2, 3, 1]), g.Transpose(later, perm=[0, 2, 1, 3]))
    total = g.ReduceSum(g.Mul(motion, weights["heading"].astype("f4") / 255**2), [1, 2, 3])
    heading = g.Div(total, g.Cast(length, to=TensorProto.FLOAT))
    frames = g.Where(g.Less(heading, constants.MIRROR_BELOW), mirrored, frames)
    pixels = g.Add(g.Mul(frames, constants.PIXEL_SCALE), constants.PIXEL_OFFSET)

    centres = g.Range(0, length, g.Max(constants.WINDOW_STRIDE, g.Add(g.Div(last, constants.MAX_WINDOWS), 1)))
    windows = g.Gather(pixels, g.Clip(g.Add(g.Unsqueeze(centres, [1]), constants.OFFSETS), 0, last), axis=1)
    by_walk = g.Concat(g.Shape(windows, end=2), [constants.STRIPS, design.strip], axis=0)
    windows = g.Reshape(windows, [-1, len(constants.OFFSETS), SILHOUETTE_SIZE, constants.WIDTH])
    branches = [_branch(g, windows, by_walk, weights, f"branch{at}.") for at in range(design.branches)]

    strips = _unit(g, g.Mul(g.Sub(g.Concat(*branches, axis=1), weights["mean"]), weights["scale"]))
    vectors = g.Sub(g.Reshape(strips, [-1, design.size]), weights["centre"])
    cleaned = g.Sub(vectors, g.MatMul(g.MatMul(vectors, weights["nuisance"]), weights["nuisance"].T))
    g.Identity(_unit(g, cleaned), outputs=["embeddings"])

    shape: list[str | int] = ["walks", "frames", SILHOUETTE_SIZE, SILHOUETTE_SIZE]
    inputs = [helper.make_tensor_value_info("silhouettes", TensorProto.UINT8, shape)]
    outputs = [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, ["walks", design.size])]
    return g.model("gaitkeras_encoder", inputs, outputs, {"": OPSET})


def _branch(g: Graph, x: str, by_walk: str, weights: Mapping[str, np.ndarray], prefix: str) -> str:
    own = {name.removeprefix(prefix): values for name, values in weights.items() if name.startswith(prefix)}
    for name, strides in (("stem", constants.STEM_STRIDES), ("shape", constants.SHAPE_STRIDES)):
        kernel = own[f"{name}_kernel"].transpose(3, 2, 0, 1)
        x = g.Relu(g.Conv(x, kernel, own[f"{name}_bias"], strides=strides, auto_pad="SAME_UPPER"))
    row_kernel, strip_kernel = own["row_kernel"], own["strip_kernel"]
    x = g.Reshape(g.Transpose(x, perm=[0, 2, 3, 1]), [-1, constants.ROWS, len(row_kernel)])
    rows = g.Relu(g.Add(g.MatMul(x, row_kernel), own["row_bias"]))
    trios = np.arange(0, constants.ROWS, 2)[:, None] + np.arange(3)
    x = g.Reshape(g.Gather(g.Pad(rows, [0, 0, 0, 0, 1, 0]), trios, axis=1), [-1, constants.STRIPS, len(strip_kernel)])
    strips = g.Reshape(g.Relu(g.Add(g.MatMul(x, strip_kernel), own["strip_bias"])), by_walk)
    pooled = g.Concat(g.ReduceMax(strips, [1], keepdims=0), g.ReduceMean(strips, [1], keepdims=0), axis=2)
    return str(g.Transpose(g.MatMul(g.Transpose(pooled, perm=[1, 0, 2]), own["projection"]), perm=[1, 0, 2]))


def _unit(g: Graph, vectors: str) -> str:
    return str(g.Div(vectors, g.Sqrt(g.Add(g.ReduceSumSquare(vectors, [-1]), 1e-12))))

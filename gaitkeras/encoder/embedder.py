"""The encoder as an ONNX graph. It starts in a fraction of a second, where TensorFlow takes several."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import ModelProto, TensorProto, helper

from gaitkeras._support.onnx_graph import Graph
from gaitkeras.encoder import design
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE

OPSET = 18


@dataclass(frozen=True)
class Calibration:
    """What a threshold needs to know of an encoder: how many people it and its ancestors trained on."""

    people: int


class Embedder:
    """One walk's aligned silhouettes, (frames, 64, 64) in uint8, to its unit vector."""

    def __init__(self, encoder: StoredEncoder, threads: int = 0) -> None:
        self.size, self.fingerprint = encoder.design.size, encoder.fingerprint
        self.calibration = Calibration(encoder.people)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Waiting threads would take the cores from whatever reads the next walk.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        model = encoder_graph(encoder).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, silhouettes: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"silhouettes": silhouettes[None]})[0][0])


def load_embedder(model: Path | str | None = None, threads: int = 0) -> Embedder:
    """Open an encoder's folder, or the packaged encoder, for embedding. With 0 threads it uses every core."""
    return Embedder(StoredEncoder.load(model), threads)


def encoder_graph(encoder: StoredEncoder) -> ModelProto:
    """Mirror `network.Encoder`, from `silhouettes` (walks, frames, 64, 64) to `embeddings`."""
    g, weights = Graph(), encoder.weights
    frames, mirrored = (
        g.Cast(g.Slice("silhouettes", [part.start], [part.stop], [3], [part.step or 1]), to=TensorProto.FLOAT)
        for part in (design.COLUMNS, design.MIRRORED_COLUMNS)
    )
    length = g.Gather(g.Shape(frames), 1)
    last = g.Sub(length, 1)
    later = g.Gather(frames, g.Min(g.Add(g.Range(0, length, 1), design.HEADING_LAG), last), axis=1)
    motion = g.MatMul(g.Transpose(frames, perm=[0, 2, 3, 1]), g.Transpose(later, perm=[0, 2, 1, 3]))
    total = g.ReduceSum(g.Mul(motion, weights["heading"].astype("f4") / 255**2), [1, 2, 3])
    heading = g.Div(total, g.Cast(length, to=TensorProto.FLOAT))
    frames = g.Where(g.Less(heading, design.MIRROR_BELOW), mirrored, frames)
    pixels = g.Add(g.Mul(frames, design.PIXEL_SCALE), design.PIXEL_OFFSET)

    centres = g.Range(0, length, g.Max(design.WINDOW_STRIDE, g.Add(g.Div(last, design.MAX_WINDOWS), 1)))
    windows = g.Gather(pixels, g.Clip(g.Add(g.Unsqueeze(centres, [1]), design.OFFSETS), 0, last), axis=1)
    by_walk = g.Concat(g.Shape(windows, end=2), [design.STRIPS, encoder.design.strip], axis=0)
    windows = g.Reshape(windows, [-1, len(design.OFFSETS), SILHOUETTE_SIZE, design.WIDTH])
    branches = [_branch(g, windows, by_walk, weights, f"branch{at}.") for at in range(encoder.design.branches)]

    strips = _unit(g, g.Mul(g.Sub(g.Concat(*branches, axis=1), weights["mean"]), weights["scale"]))
    vectors = g.Sub(g.Reshape(strips, [-1, encoder.design.size]), weights["centre"])
    cleaned = g.Sub(vectors, g.MatMul(g.MatMul(vectors, weights["nuisance"]), weights["nuisance"].T))
    g.Identity(_unit(g, cleaned), outputs=["embeddings"])

    shape: list[str | int] = ["walks", "frames", SILHOUETTE_SIZE, SILHOUETTE_SIZE]
    inputs = [helper.make_tensor_value_info("silhouettes", TensorProto.UINT8, shape)]
    outputs = [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, ["walks", encoder.design.size])]
    return g.model("gaitkeras_encoder", inputs, outputs, {"": OPSET})


def _branch(g: Graph, x: str, by_walk: str, weights: dict[str, np.ndarray], prefix: str) -> str:
    own = {name.removeprefix(prefix): values for name, values in weights.items() if name.startswith(prefix)}
    for name, strides in (("stem", design.STEM_STRIDES), ("shape", design.SHAPE_STRIDES)):
        kernel = own[f"{name}_kernel"].transpose(3, 2, 0, 1)
        x = g.Relu(g.Conv(x, kernel, own[f"{name}_bias"], strides=strides, auto_pad="SAME_UPPER"))
    row_kernel, strip_kernel = own["row_kernel"], own["strip_kernel"]
    x = g.Reshape(g.Transpose(x, perm=[0, 2, 3, 1]), [-1, design.ROWS, len(row_kernel)])
    rows = g.Relu(g.Add(g.MatMul(x, row_kernel), own["row_bias"]))
    trios = np.arange(0, design.ROWS, 2)[:, None] + np.arange(3)
    x = g.Reshape(g.Gather(g.Pad(rows, [0, 0, 0, 0, 1, 0]), trios, axis=1), [-1, design.STRIPS, len(strip_kernel)])
    strips = g.Reshape(g.Relu(g.Add(g.MatMul(x, strip_kernel), own["strip_bias"])), by_walk)
    pooled = g.Concat(g.ReduceMax(strips, [1], keepdims=0), g.ReduceMean(strips, [1], keepdims=0), axis=2)
    return str(g.Transpose(g.MatMul(g.Transpose(pooled, perm=[1, 0, 2]), own["projection"]), perm=[1, 0, 2]))


def _unit(g: Graph, vectors: str) -> str:
    return str(g.Div(vectors, g.Sqrt(g.Add(g.ReduceSumSquare(vectors, [-1]), 1e-12))))

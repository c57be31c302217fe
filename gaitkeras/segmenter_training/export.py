"""A trained network as the int8 ONNX file that recognition runs."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from onnxruntime import quantization

from gaitkeras.training.onnx_export import OPSET

# The last layers are small, and their logits need every bit.
FLOAT_LAYERS = ("masks", "presence", "cells")


class _Pictures(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"pixels": batch} for batch in self._batches), None)


def write_int8(network: keras.Model, typical: Iterable[np.ndarray], file: Path) -> None:
    """`network` computes in float32. `typical` are batches of pictures, which set each layer's range."""
    signature = [tf.TensorSpec((None, None, None, 3), tf.uint8, "pixels")]
    function = tf.function(lambda pixels: network(tf.cast(pixels, tf.float32)), signature, autograph=False)
    model, _ = tf2onnx.convert.from_function(function, signature, OPSET)
    with tempfile.TemporaryDirectory() as scratch:
        folded = Path(scratch) / "folded.onnx"
        onnx.save(model, folded)
        quantization.quant_pre_process(folded, folded, skip_symbolic_shape=True)
        nodes = onnx.load(folded).graph.node
        quantization.quantize_static(
            folded,
            file,
            _Pictures(typical),
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Resize", "Pad"],
            per_channel=True,
            # Without VNNI, a processor adds pairs of products in 16 bits, which 8-bit weights can overflow.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[node.name for node in nodes if any(f"/{name}_1/" in node.name for name in FLOAT_LAYERS)],
            extra_options={"CalibMovingAverage": True},
        )

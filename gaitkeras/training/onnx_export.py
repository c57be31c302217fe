"""Keras computations as ONNX graphs whose weights are inputs: tf2onnx would copy constants dozens of times."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from onnx import ModelProto

# Graphs are converted to this version of ONNX's operators.
OPSET = 18


def weightless_graph(
    answer: Callable[[Any], dict[str, Any]], spec: tf.TensorSpec, weights: Mapping[str, keras.Variable]
) -> ModelProto:
    """Convert `answer`, which reads the `weights`. The graph has an input for `spec`, and one for each weight."""
    specs = [spec, *(tf.TensorSpec(weight.shape, weight.dtype, name) for name, weight in weights.items())]

    def stateless(inputs: Any, *values: Any) -> dict[str, Any]:
        with keras.StatelessScope(list(zip(weights.values(), values, strict=True))):
            return answer(inputs)

    function, handlers = tf.function(stateless, specs, autograph=False), {"Erfc": (_erfc, list[str]())}
    model: ModelProto = tf2onnx.convert.from_function(function, specs, OPSET, custom_op_handlers=handlers)[0]
    return model


def _erfc(graph: Any, node: Any, name: str, arguments: list[str]) -> None:
    """Exact GELU needs this, and ONNX has only Erf."""
    one = graph.make_const(f"{name}/one", np.float32(1))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])

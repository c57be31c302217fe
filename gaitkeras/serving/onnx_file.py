"""ONNX files, of standard operators only."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf

from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.serving.served import Served, traced

# A classifier is converted to this version of ONNX's operators.
OPSET = 18


def write(served: Served, file: Path) -> None:
    if isinstance(served.about, StoredEncoder):
        model = served.about.architecture.onnx_graph(served.about.design, served.about.weights)
        onnx.helper.set_model_props(model, {"fingerprint": served.about.fingerprint})
    else:
        model = _converted(served)
    onnx.save(model, file, "protobuf")


def reopen(served: Served, file: Path) -> Callable[[np.ndarray], np.ndarray]:
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    return lambda inputs: np.asarray(session.run([served.output], {served.spec.name: inputs})[0])


def _converted(served: Served) -> onnx.ModelProto:
    """The weights go through tf2onnx as inputs, and are put in afterwards: it copies constants dozens of times."""
    import tf2onnx

    weights = {f"weight_{number}": weight for number, weight in enumerate(served.model.weights)}
    specs = [served.spec, *(tf.TensorSpec(weight.shape, weight.dtype, name) for name, weight in weights.items())]

    def answer(inputs: Any, *values: Any) -> dict[str, Any]:
        with keras.StatelessScope(list(zip(weights.values(), values, strict=True))):
            return served.answer(inputs)

    handlers: dict[str, Any] = {"Erfc": (_erfc, [])}
    model, _ = tf2onnx.convert.from_function(traced(answer, *specs), specs, OPSET, custom_op_handlers=handlers)
    for given in [given for given in model.graph.input if given.name in weights]:
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights[given.name].numpy(), given.name))
        model.graph.input.remove(given)
    return model


def _erfc(graph: Any, node: Any, name: str, arguments: list[str]) -> None:
    """Exact GELU needs this, and ONNX has only Erf."""
    one = graph.make_const(f"{name}/one", np.float32(1))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])

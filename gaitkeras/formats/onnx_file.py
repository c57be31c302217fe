"""ONNX files, of standard operators only."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from gaitkeras.encoder.embedder import OPSET, encoder_graph
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.formats.served import Served


def write(served: Served, file: Path) -> None:
    if isinstance(served.about, StoredEncoder):
        model = encoder_graph(served.about)
        onnx.helper.set_model_props(model, {"fingerprint": served.about.fingerprint})
    else:
        import tf2onnx

        model, _ = tf2onnx.convert.from_function(
            served.function, [served.spec], OPSET, custom_op_handlers={"Erfc": (_erfc, [])}
        )
    onnx.save(model, file, "protobuf")


def reopen(served: Served, file: Path) -> Callable[[np.ndarray], np.ndarray]:
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    return lambda inputs: np.asarray(session.run([served.output], {served.spec.name: inputs})[0])


def _erfc(graph: Any, node: Any, name: str, arguments: list[str]) -> None:
    """Exact GELU needs this, and ONNX has only Erf."""
    one = graph.make_const(f"{name}/one", np.float32(1))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])

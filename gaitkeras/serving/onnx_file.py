"""ONNX files, of standard operators only."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from gaitkeras._support.onnx_graph import with_weights
from gaitkeras.encoder.graph import onnx_model
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.serving.served import Served
from gaitkeras.training.onnx_export import weightless_graph


def write(served: Served, file: Path) -> None:
    if isinstance(served.about, StoredEncoder):
        model = onnx_model(served.about)
        onnx.helper.set_model_props(model, {"fingerprint": served.about.fingerprint})
    else:
        weights = {f"weight_{number}": weight for number, weight in enumerate(served.model.weights)}
        model = weightless_graph(served.answer, served.spec, weights)
        with_weights(model, {name: weight.numpy() for name, weight in weights.items()})
    onnx.save(model, file, "protobuf")


def reopen(served: Served, file: Path) -> Callable[[np.ndarray], np.ndarray]:
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    return lambda inputs: np.asarray(session.run([served.output], {served.spec.name: inputs})[0])

"""LiteRT files, of built-in operators only."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import tensorflow as tf

from gaitkeras.serving.served import Served


def write(served: Served, file: Path) -> None:
    function = served.function.get_concrete_function()
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], served.module)
    with redirect_stdout(io.StringIO()):
        file.write_bytes(converter.convert())


def reopen(served: Served, file: Path) -> Callable[[np.ndarray], np.ndarray]:
    from ai_edge_litert.interpreter import Interpreter

    run = Interpreter(str(file)).get_signature_runner()
    return lambda inputs: np.asarray(run(**{served.spec.name: inputs})[served.output])

"""The packaged networks, on ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

PACKAGED = Path(__file__).parent / "packaged"
# A crop is too small to share among more threads than this.
MAX_THREADS = 4


def run_network(name: str, image: np.ndarray) -> np.ndarray:
    """Give a BGR image to `masks` or `proposals`, on as many threads as OpenCV may use."""
    return np.asarray(_session(name, min(cv2.getNumThreads(), MAX_THREADS)).run(None, {"pixels": image[None]})[0][0])


@cache
def _session(name: str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Waiting threads would take the cores from the decoder.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession((PACKAGED / f"{name}.onnx").read_bytes(), options, ["CPUExecutionProvider"])

"""An encoder as the rest of gaitkeras sees it. It runs on ONNX Runtime, which starts far sooner than TensorFlow."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime

from gaitkeras.encoder.stored import StoredEncoder


@dataclass(frozen=True)
class Calibration:
    """What a threshold needs to know of an encoder: how many people it and its ancestors trained on."""

    people: int


class Embedder:
    """Turns one walk's aligned silhouettes, (frames, 64, 64) in uint8, into its unit embedding.

    Attributes:
        size: The length of an embedding.
        fingerprint: A digest of the weights. Embeddings compare only if they were made under one fingerprint.
        calibration: What a threshold on the scores needs to know.
        lineage: Whom the encoder and its ancestors trained on.
    """

    def __init__(self, encoder: StoredEncoder, threads: int = 0) -> None:
        self.size, self.fingerprint = encoder.design.size, encoder.fingerprint
        self.calibration, self.lineage = Calibration(encoder.people), encoder.lineage
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Threads that spin while they wait would take the cores from whatever reads the next walk.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        graph = encoder.architecture.onnx_graph(encoder.design, encoder.weights)
        self._session = onnxruntime.InferenceSession(graph.SerializeToString(), options, ["CPUExecutionProvider"])

    def __call__(self, silhouettes: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"silhouettes": silhouettes[None]})[0][0])


def load_embedder(model: Path | str | None = None, threads: int = 0) -> Embedder:
    """Open an encoder's folder, or the packaged encoder, for embedding. With 0 threads it uses every core."""
    return Embedder(StoredEncoder.load(model), threads)

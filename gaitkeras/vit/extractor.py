"""The frozen stages of a ViT, run on the fastest kernel for a precision."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import tensorflow as tf

from gaitkeras._support.files import cache_folder, digest
from gaitkeras.training.chain import through
from gaitkeras.training.devices import has_gpu
from gaitkeras.vit.backbone import copied_stages, stages_of
from gaitkeras.vit.int8.calibration import int8_graphs
from gaitkeras.vit.int8.onnx_block import float_block, open_graph
from gaitkeras.vit.pretrained import Pretrained

# Part of every cache key. Raise it with any change to what a kernel computes.
KERNEL_VERSION = 1
# Frames are independent, so a GPU needs threads only to hide decoding.
GPU_THREADS = 4
Kernel = Callable[[np.ndarray], np.ndarray]


def fastest_precision() -> str:
    return "mixed_float16" if has_gpu() else "int8"


class Extractor:
    """Runs all but the last `trained_blocks` blocks: frames to features, or to the tokens that those blocks read."""

    def __init__(
        self, pretrained: Pretrained, precision: str, calibration: np.ndarray, trained_blocks: int = 0
    ) -> None:
        self.backbone = pretrained.backbone
        self.precision = precision
        self.trained_blocks = trained_blocks
        self.threads = GPU_THREADS if has_gpu() and precision != "int8" else joblib.cpu_count()
        self._calibration = calibration if precision == "int8" else np.empty(0)
        self._kernel_key = digest(KERNEL_VERSION, pretrained.fingerprint, precision, self._calibration)
        self.key = digest(self._kernel_key, trained_blocks)

    @cached_property
    def kernel(self) -> Kernel:
        """A thread-safe function of a walk's uint8 frames; built on first use, as a full cache needs none."""
        if self.precision == "int8" or (self.precision == "float32" and not has_gpu()):
            run = self._onnx_kernel()
        else:
            stages = copied_stages(self.backbone, self.precision)
            run = _compiled(stages[: len(stages) - self.trained_blocks], xla=True)
        # Tokens are 257 times the size of features, so they are kept at half width.
        dtype = np.float16 if self.trained_blocks else np.float32
        return lambda frames: run(frames).astype(dtype)

    def _onnx_kernel(self) -> Kernel:
        stages = stages_of(self.backbone)
        count = len(stages) - 1 - max(1, self.trained_blocks)
        if self.precision == "int8":
            graphs = int8_graphs(stages, self._calibration, cache_folder() / "kernels" / self._kernel_key)
            sessions = [open_graph(graph) for graph in graphs[:count]]
        else:
            sessions = [open_graph(float_block(block)) for block in stages[1 : 1 + count]]
        embed, read_out = _compiled(stages[:1]), _compiled([] if self.trained_blocks else stages[-1:])

        def run(frames: np.ndarray) -> np.ndarray:
            # A frame at a time on one thread: it stays in the core's cache, and no core waits for another.
            tokens = list(embed(frames)[:, None])
            for session in sessions:
                tokens = [session.run(None, {"tokens": frame})[0] for frame in tokens]
            return read_out(np.concatenate(tokens))

        return run


def _compiled(stages: list[Any], xla: bool = False) -> Kernel:
    function = tf.function(lambda values: through(stages, values), jit_compile=xla, autograph=False)
    return lambda values: np.asarray(function(values))

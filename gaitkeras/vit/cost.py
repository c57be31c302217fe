"""What a backbone costs: weights and FLOPs counted from the model, latency and memory measured."""

import gc
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import psutil
from keras_hub.models import ViTBackbone

from gaitkeras.training.devices import has_gpu
from gaitkeras.vit.backbone import FRAME_OFFSET, FRAME_SCALE, token_shape, whole_backbone
from gaitkeras.vit.extractor import Extractor, fastest_precision
from gaitkeras.vit.int8.calibration import drawn_frames
from gaitkeras.vit.pretrained import Pretrained

# A latency is the median of this many calls, after one that warms up.
TIMED_CALLS = 5


def count_flops(backbone: ViTBackbone) -> int:
    """Count two operations for each multiply-add of one frame's matrix products, with every block run in full."""
    tokens, width = token_shape(backbone)
    kernels = [math.prod(weight.shape) for weight in backbone.weights if weight.name == "kernel"]
    patches, dense = kernels[0] * (tokens - 1), sum(kernels[1:]) * tokens
    attention = backbone.num_layers * 2 * tokens**2 * width
    return int(2 * (patches + dense + attention))


def measure(model: str, weights: str | None) -> dict[str, Any]:
    """Measure one backbone on drawn frames. Call it in a process of its own, so that the memory is its alone."""
    pretrained = Pretrained.load(model, weights)
    pretrained = replace(pretrained, backbone=whole_backbone(pretrained.backbone))
    gc.collect()  # The backbone that was loaded must not count towards the memory.
    backbone, frame = pretrained.backbone, drawn_frames()[:1]
    scaled = (frame * FRAME_SCALE + FRAME_OFFSET).astype(np.float32)
    latency = _milliseconds(lambda: backbone.predict_on_batch(scaled))
    memory = psutil.Process().memory_info().rss
    extractor = Extractor(pretrained, fastest_precision(), drawn_frames())
    return {
        "model": pretrained.name,
        "weights": backbone.count_params(),
        "weights_mb": 4 * backbone.count_params() / 1e6,
        "gflops": count_flops(backbone) / 1e9,
        "latency_ms": latency,
        "memory_mb": memory / 1e6,
        "tuned_precision": extractor.precision,
        "tuned_latency_ms": _milliseconds(lambda: extractor.kernel(frame)),
        "device": "GPU" if has_gpu() else f"{extractor.threads} CPU cores",
    }


def _milliseconds(work: Callable[[], Any]) -> float:
    seconds = []
    for _ in range(1 + TIMED_CALLS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds[1:])

"""Getting the most from a processor when TensorFlow trains on it."""

import os
import platform
import sys
from pathlib import Path


def prefer_onednn() -> None:
    """TensorFlow leaves oneDNN off on AVX2 processors, where it trains twice as fast. Call this before it loads."""
    if platform.machine() in ("x86_64", "AMD64") and "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def training_precision() -> str:
    """Return bfloat16 if TensorFlow will train on a processor that has instructions for it, and otherwise float32."""
    import keras

    facts = Path("/proc/cpuinfo")
    if keras.backend.backend() != "tensorflow" or not facts.exists() or os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0":
        return "float32"
    import tensorflow as tf

    return "bfloat16" if "avx512_bf16" in facts.read_text() and not tf.config.get_visible_devices("GPU") else "float32"

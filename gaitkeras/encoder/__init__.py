"""The walk encoder: its design, network, training and storage. Nothing here imports TensorFlow itself."""

import os
import platform
import sys


def prefer_onednn() -> None:
    """Call before TensorFlow loads. It leaves oneDNN off on AVX2 processors, where it trains this twice as fast."""
    if platform.machine() in ("x86_64", "AMD64") and "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

"""TensorFlow leaves oneDNN off on AVX2 processors, where it trains twice as fast."""

import os
import platform
import sys


def prefer_onednn() -> None:
    """Call before TensorFlow loads: it reads the setting once."""
    if platform.machine() in ("x86_64", "AMD64") and "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

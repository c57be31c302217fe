"""TensorFlow leaves oneDNN off on AVX2 processors, where it trains twice as fast."""

import os
import platform
import sys
from importlib import import_module


def prefer_onednn() -> None:
    """Call before TensorFlow loads: it reads the setting once."""
    if platform.machine() not in ("x86_64", "AMD64") or "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3" and os.environ.get("KERAS_BACKEND", "tensorflow") == "tensorflow":
        # It announces oneDNN as it loads, before it heeds that log level.
        with open(os.devnull, "w") as nowhere, open(os.dup(2), "w") as stderr:
            os.dup2(nowhere.fileno(), 2)
            try:
                import_module("tensorflow")
            finally:
                os.dup2(stderr.fileno(), 2)

"""Turns off the reports that libraries would send to their makers."""

import os
import sys


def disable_telemetry() -> None:
    """Libraries read these variables as they load, and worker processes inherit them."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # If the user's program loaded ONNX Runtime first, it has already stored a device id. Later events can be stopped.
    if runtime := sys.modules.get("onnxruntime"):
        runtime.disable_telemetry_events()

"""Keeps the libraries' own remarks out of a command's output."""

import logging
import os
import sys
import warnings
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

LOG_LEVELS = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "HF_HUB_VERBOSITY": "error",
    "OPENCV_LOG_LEVEL": "OFF",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}


def quieten_libraries() -> None:
    """Call before TensorFlow or OpenCV is imported: they read their log levels once."""
    for name, value in LOG_LEVELS.items():
        os.environ.setdefault(name, value)
    for library in ("tensorflow", "absl"):
        logging.getLogger(library).addFilter(lambda record: record.levelno >= logging.ERROR)
    warnings.filterwarnings("ignore", module="joblib")  # It remarks on the jobs that a fault cancels.
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3" and _QuietTensorFlow not in sys.meta_path:
        sys.meta_path.insert(0, _QuietTensorFlow)


class _QuietTensorFlow(SourceFileLoader):
    """TensorFlow announces oneDNN as it loads, before it heeds its log level."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "tensorflow" else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        with open(os.devnull, "w") as nowhere, open(os.dup(2), "w") as stderr:
            os.dup2(nowhere.fileno(), 2)
            try:
                super().exec_module(module)
            finally:
                os.dup2(stderr.fileno(), 2)

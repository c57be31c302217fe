"""Keeps the libraries' own remarks out of a command's output."""

import logging
import os
import warnings

# The variables that set each library's log level. A value that the user has set is kept.
LOG_LEVELS = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "HF_HUB_VERBOSITY": "error",
    "OPENCV_LOG_LEVEL": "OFF",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}


def quieten_libraries() -> None:
    """Call this before TensorFlow or OpenCV is imported, because they read their log levels once."""
    for name, value in LOG_LEVELS.items():
        os.environ.setdefault(name, value)
    for library in ("tensorflow", "absl"):
        logging.getLogger(library).addFilter(lambda record: record.levelno >= logging.ERROR)
    # absl and Beam set up logging if nobody has, and our notes would then be printed in their format.
    if not logging.root.handlers and logging.lastResort:
        logging.root.addHandler(logging.lastResort)
    warnings.filterwarnings("ignore", module="joblib")  # It remarks on the jobs that a fault cancels.

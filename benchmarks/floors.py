"""How much of a job's processor time goes to work that any program for that job must do."""

import inspect
import pkgutil
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any
from unittest import mock

# Each kind of work, with the functions that do it. None of them calls another.
type Floor = Mapping[str, tuple[str, ...]]

NETWORKS = {"networks": ("onnxruntime.InferenceSession.run",)}
IMAGES = {"decoding": ("cv2.imdecode",), "compressing": ("cv2.imencode", "zlib.compress")}
VIDEO = {"decoding": ("gaitkeras.media.video.Decoder._decoded", "gaitkeras.media.video._View.image"), **NETWORKS}
LOADING = {"keras-hub's loading": ("gaitkeras.vit.pretrained.load_backbone",)}
EXPORTERS = {
    "savedmodel": {"saving": ("tensorflow:saved_model.save",)},
    "onnx": {"converting": ("tf2onnx.convert.from_function",), "saving": ("onnx.save",)},
    "litert": {"converting": ("tensorflow:lite.TFLiteConverter.convert",)},
}


def shares(work: Callable[[], object], floor: Floor) -> dict[str, float]:
    """Do the work, and return each kind's share. Only the calling threads count, so run it on one core."""
    spent: dict[str, list[float]] = {kind: [] for kind in floor}
    with ExitStack() as patches:
        for kind, names in floor.items():
            for name in names:
                patches.enter_context(mock.patch(name, _counted(pkgutil.resolve_name(name), spent[kind])))
        started = time.process_time()
        work()
        total = time.process_time() - started
    return {kind: sum(seconds) / total for kind, seconds in spent.items()}


def _counted(function: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        started = time.thread_time()
        result = function(*arguments, **options)
        seconds.append(time.thread_time() - started)
        # A generator works only when it is asked for an item.
        return iter(_counted(result.__next__, seconds), None) if inspect.isgenerator(result) else result

    return call

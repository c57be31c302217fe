"""The formats that a model exports to. The command line reads this table without loading any of their libraries."""

from typing import NamedTuple


class Format(NamedTuple):
    """`module` is the one in this package that has the format's `write` and `reopen`."""

    module: str
    suffix: str


EXPORT_FORMATS = {
    "savedmodel": Format("saved_model", ""),
    "onnx": Format("onnx_file", ".onnx"),
    "litert": Format("litert", ".tflite"),
}

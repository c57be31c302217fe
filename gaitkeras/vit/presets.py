"""The models that a protocol can train, and the formats that they export to."""

from typing import NamedTuple


class Entry(NamedTuple):
    weights: str
    blocks_width_patch: tuple[int, int, int]


BACKBONES = {
    "vit-b16": Entry("hf://google/vit-base-patch16-224", (12, 768, 16)),
    "vit-l32": Entry("vit_large_patch32_384_imagenet", (24, 1024, 32)),
}
ENCODER = "encoder"
MODELS = (*BACKBONES, ENCODER)
# Each format's module in `gaitkeras.serving`, and its suffix.
EXPORT_FORMATS = {"savedmodel": ("saved_model", ""), "onnx": ("onnx_file", ".onnx"), "litert": ("litert", ".tflite")}

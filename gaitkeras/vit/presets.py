"""The paper's ViTs by name, readable without loading Keras."""

from typing import NamedTuple


class Entry(NamedTuple):
    """A model's default weights, and the shape by which other weights are known to be the same model."""

    weights: str
    blocks_width_patch: tuple[int, int, int]


BACKBONES = {
    "vit-b16": Entry("hf://google/vit-base-patch16-224", (12, 768, 16)),
    "vit-l32": Entry("vit_large_patch32_384_imagenet", (24, 1024, 32)),
}
# The precisions in which a ViT can compute. "auto" chooses the fastest that keeps the features right.
PRECISIONS = ("auto", "float32", "int8", "mixed_float16", "mixed_bfloat16")

"""keras-hub's pretrained ViTs at 256×256, as a list of stages that can be cut anywhere."""

import math
from pathlib import Path
from typing import Any

import cv2
import keras
import numpy as np
from keras import ops
from keras_hub.models import Backbone, ViTBackbone

from gaitkeras._support.files import digest
from gaitkeras.errors import WeightsUnavailable, first_line
from gaitkeras.walks import FRAME_SIZE

FRAME_SHAPE = (FRAME_SIZE, FRAME_SIZE, 3)
# A frame's pixels are multiplied by this, as they were in pretraining.
FRAME_SCALE = 1 / 127.5
# This is then added, so that they lie between -1 and 1.
FRAME_OFFSET = -1.0


def load_backbone(weights: str) -> ViTBackbone:
    """Load a keras-hub preset, `hf://` name or local folder, for 256×256 frames."""
    try:
        source = Backbone.from_preset(weights)
    except Exception as error:  # Each hub and file format fails with types of its own.
        cause = (
            "it is not a whole checkpoint" if Path(weights).exists() else "its hub is unreachable or the name is wrong"
        )
        raise WeightsUnavailable(
            f"cannot load the weights {weights}: {cause} ({first_line(error)}); "
            "check that, or give --weights a local folder"
        ) from error
    if not isinstance(source, ViTBackbone) or not source.use_class_token or FRAME_SIZE % source.patch_size[0]:
        raise WeightsUnavailable(
            f"{weights} does not fit: give --weights a ViT with a class token, whose patch size divides {FRAME_SIZE}"
        )
    return rebuild(source, "float32")


def rebuild(source: ViTBackbone, precision: str, resolution: int | None = None) -> ViTBackbone:
    """Copy a backbone into one that computes in the given precision, and reads frames at that many pixels a side."""
    side = resolution or FRAME_SIZE
    # Without dropout, a resumed fit has no random state to restore.
    changes = {"image_shape": (side, side, 3), "dtype": precision, "dropout_rate": 0.0, "attention_dropout": 0.0}
    backbone = ViTBackbone.from_config({**source.get_config(), **changes})
    for target, weight in zip(backbone.weights, source.weights, strict=True):
        if target.shape == weight.shape:
            target.assign(weight)
        else:
            target.assign(resample_positions(weight.numpy(), side // source.patch_size[0]))
    return backbone


def resample_positions(positions: np.ndarray, side: int) -> np.ndarray:
    """Resize the square grid of position embeddings bicubically, keeping the class token's."""
    old_side = math.isqrt(len(positions) - 1)
    blend = cv2.resize(np.eye(old_side, dtype=np.float32), (old_side, side), interpolation=cv2.INTER_CUBIC)
    grid = np.einsum("ya,xb,abd->yxd", blend, blend, positions[1:].reshape(old_side, old_side, -1), optimize=True)
    return np.concatenate([positions[:1], grid.reshape(side * side, -1)])


def fingerprint(backbone: ViTBackbone) -> str:
    """Name what a backbone computes: its weights, shape and pixel scaling."""
    shape = [backbone.num_heads, backbone.layer_norm_epsilon, FRAME_SHAPE, FRAME_SCALE, FRAME_OFFSET]
    return digest(shape, *(digest(np.ascontiguousarray(weight.numpy())) for weight in backbone.weights))


class FrameTokens(keras.layers.Layer):
    """Turns pixels from 0 to 255 into the ViT's first tokens. Stored fits are keyed by this class's name."""

    def __init__(self, embedding: keras.layers.Layer, side: int) -> None:
        super().__init__(dtype=embedding.dtype_policy, name="frame_tokens")
        self.embedding, self.side = embedding, side
        self.built = True

    def call(self, frames: Any) -> Any:
        pixels = ops.cast(frames, "float32")
        if self.side != FRAME_SIZE:
            pixels = ops.image.resize(pixels, (self.side, self.side), data_format="channels_last")
        # A matrix product stands in for keras-hub's convolution, whose gradient costs half a small ViT's step.
        embedding, projection = self.embedding, self.embedding.patch_embedding
        patch, width = projection.kernel.shape[0], embedding.hidden_dim
        grid = self.side // patch
        patches = ops.transpose(ops.reshape(pixels, (-1, grid, patch, grid, 3 * patch)), (0, 1, 3, 2, 4))
        rows = ops.cast(ops.reshape(patches, (-1, 3 * patch**2)) * FRAME_SCALE + FRAME_OFFSET, self.compute_dtype)
        tokens = ops.reshape(ops.matmul(rows, ops.reshape(projection.kernel, (-1, width))), (-1, grid**2, width))
        if projection.bias is not None:
            tokens += projection.bias
        class_token = ops.tile(embedding.class_token, (ops.shape(tokens)[0], 1, 1))
        return ops.concatenate([class_token, tokens], axis=1) + embedding.position_embedding.embeddings


class ClassTokenBlock(keras.layers.Layer):
    """The last block and the final norm, computed for the class token alone.

    With a single query, the key projection can be applied to that query and the value projection
    to the pooled tokens. The result is the same, for under 1% of the block's arithmetic.
    """

    def __init__(self, block: keras.layers.Layer, final_norm: keras.layers.Layer) -> None:
        super().__init__(dtype=block.dtype_policy, name="class_token_block")
        self.block = block
        self.final_norm = final_norm
        self.built = True

    def _attention(self, normed: Any) -> Any:
        """Return the class token's weights on every token, as (batch, heads, tokens)."""
        mha = self.block.mha
        query = mha.query_dense(normed[:, :1])[:, 0] / math.sqrt(self.block.key_dim)
        scores = ops.einsum("bhd,btd->bht", ops.einsum("bhk,dhk->bhd", query, mha.key_dense.kernel), normed)
        if mha.key_dense.bias is not None:
            scores += ops.sum(query * mha.key_dense.bias, axis=-1, keepdims=True)
        return ops.softmax(scores)

    def call(self, tokens: Any) -> Any:
        block, values = self.block, self.block.mha.value_dense
        normed = block.layer_norm_1(tokens)
        heads = ops.einsum("bhd,dhk->bhk", ops.einsum("bht,btd->bhd", self._attention(normed), normed), values.kernel)
        if values.bias is not None:
            heads += values.bias
        token = tokens[:, :1] + block.mha.output_dense(heads[:, None])
        return self.final_norm(token + block.mlp(block.layer_norm_2(token)))[:, 0]


def stages_of(backbone: ViTBackbone) -> list[keras.layers.Layer]:
    """List the layers from a frame to its feature: the tokens, then one stage for each block."""
    encoder = backbone.get_layer("vit_encoder")
    *blocks, last = encoder.encoder_layers
    tokens = FrameTokens(backbone.get_layer("vit_patching_and_embedding"), backbone.image_shape[0])
    return [tokens, *blocks, ClassTokenBlock(last, encoder.layer_norm)]

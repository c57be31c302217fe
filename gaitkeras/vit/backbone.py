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
# keras-hub's names for a backbone's two layers.
EMBEDDING, ENCODER = "vit_patching_and_embedding", "vit_encoder"


def load_backbone(weights: str) -> ViTBackbone:
    """Load a keras-hub preset, `hf://` name or local folder, at the size of its pretraining."""
    try:
        source = Backbone.from_preset(weights, dtype="float32")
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
    return source


def whole_backbone(source: ViTBackbone, side: int = FRAME_SIZE) -> ViTBackbone:
    """Copy a backbone into keras-hub's own model for frames of this size. That takes seconds longer than its stages."""
    backbone = ViTBackbone.from_config({**source.get_config(), "image_shape": (side, side, 3)})
    _copy(source, backbone, source.patch_size[0], side, side)
    return backbone


def _copy(source: keras.layers.Layer, target: keras.layers.Layer, patch: int, height: int, width: int) -> None:
    """Only the position embeddings depend on the size of the frames."""
    for weight, copy in zip(source.weights, target.weights, strict=True):
        fits = weight.shape == copy.shape
        copy.assign(weight if fits else resample_positions(weight.numpy(), height // patch, width // patch))


def resample_positions(positions: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Resize the square grid of position embeddings bicubically, keeping the class token's."""
    side = math.isqrt(len(positions) - 1)
    down, across = (
        cv2.resize(np.eye(side, dtype=np.float32), (side, count), interpolation=cv2.INTER_CUBIC)
        for count in (rows, columns)
    )
    grid = np.einsum("ya,xb,abd->yxd", down, across, positions[1:].reshape(side, side, -1), optimize=True)
    return np.concatenate([positions[:1], grid.reshape(rows * columns, -1)])


def fingerprint(backbone: ViTBackbone) -> str:
    """Name what a backbone computes: its weights, shape and pixel scaling."""
    shape = [backbone.num_heads, backbone.layer_norm_epsilon, FRAME_SHAPE, FRAME_SCALE, FRAME_OFFSET]
    weights = [*_embedding(backbone, "float32", FRAME_SIZE, FRAME_SIZE).weights, *backbone.get_layer(ENCODER).weights]
    return digest(shape, *(digest(np.ascontiguousarray(weight.numpy())) for weight in weights))


class FrameTokens(keras.layers.Layer):
    """Turns pixels from 0 to 255 into the ViT's first tokens. Stored fits are keyed by this class's name."""

    def __init__(self, embedding: keras.layers.Layer) -> None:
        super().__init__(dtype=embedding.dtype_policy, name="frame_tokens")
        self.embedding = embedding
        self.built = True

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and the columns of patches."""
        (height, width), patch = self.embedding.image_size, self.embedding.patch_size[0]
        return height // patch, width // patch

    def call(self, frames: Any) -> Any:
        embedding, projection = self.embedding, self.embedding.patch_embedding
        (down, across), patch, width = self.grid, embedding.patch_size[0], embedding.hidden_dim
        margin = round(FRAME_SIZE * (1 - across / down) / 2)
        pixels = ops.cast(frames[:, :, margin:-margin] if margin else frames, "float32")
        if down * patch != FRAME_SIZE:
            pixels = ops.image.resize(pixels, embedding.image_size, data_format="channels_last")
        # A matrix product stands in for keras-hub's convolution, whose gradient costs half a small ViT's step.
        patches = ops.transpose(ops.reshape(pixels, (-1, down, patch, across, 3 * patch)), (0, 1, 3, 2, 4))
        rows = ops.cast(ops.reshape(patches, (-1, 3 * patch**2)) * FRAME_SCALE + FRAME_OFFSET, self.compute_dtype)
        tokens = ops.matmul(rows, ops.reshape(projection.kernel, (-1, width)))
        tokens = ops.reshape(tokens, (-1, down * across, width))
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
        # As one matrix, the batch has one gradient for each kernel, instead of one for each frame.
        return self.final_norm(token + block.mlp(block.layer_norm_2(token)[:, 0])[:, None])[:, 0]


def token_shape(backbone: ViTBackbone) -> tuple[int, int]:
    """Return the number of a whole frame's tokens, and their width."""
    return 1 + (FRAME_SIZE // backbone.patch_size[0]) ** 2, backbone.hidden_dim


def stages_of(backbone: ViTBackbone) -> list[keras.layers.Layer]:
    """List the layers from a frame to its feature: the tokens, then one stage for each of the backbone's own blocks."""
    return _stages(_embedding(backbone, "float32", FRAME_SIZE, FRAME_SIZE), backbone.get_layer(ENCODER))


def copied_stages(
    backbone: ViTBackbone, precision: str, height: int | None = None, width: int | None = None
) -> list[keras.layers.Layer]:
    """List stages that have weights of their own, compute in the given precision, and shrink frames to that height.

    With a `width`, they read only so many of the middle columns.
    """
    source, height, width = backbone.get_layer(ENCODER), height or FRAME_SIZE, width or height or FRAME_SIZE
    # Without dropout, a resumed fit has no random state to restore.
    encoder = source.from_config({**source.get_config(), "dtype": precision, "dropout_rate": 0, "attention_dropout": 0})
    encoder.build((None, None, backbone.hidden_dim))
    _copy(source, encoder, backbone.patch_size[0], height, width)
    return _stages(_embedding(backbone, precision, height, width), encoder)


def _embedding(backbone: ViTBackbone, precision: str, height: int, width: int) -> keras.layers.Layer:
    source = backbone.get_layer(EMBEDDING)
    sizes = (height, width), backbone.patch_size, backbone.hidden_dim
    embedding = type(source)(*sizes, use_patch_bias=backbone.use_patch_bias, dtype=precision, name=EMBEDDING)
    embedding.build((None, height, width, 3))
    _copy(source, embedding, backbone.patch_size[0], height, width)
    return embedding


def _stages(embedding: keras.layers.Layer, encoder: keras.layers.Layer) -> list[keras.layers.Layer]:
    *blocks, last = encoder.encoder_layers
    return [FrameTokens(embedding), *blocks, ClassTokenBlock(last, encoder.layer_norm)]

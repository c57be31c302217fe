"""A transformer block as it trains: keras-hub's weights and result, from plain matrix products."""

import math
from typing import Any

import keras
from keras import ops

from gaitkeras.vit.backbone import ClassTokenBlock, FrameTokens


class FlatBlock(keras.layers.Layer):
    """Treats a batch's tokens as the rows of one matrix.

    Given (frames, tokens, width), TensorFlow computes a kernel's gradient for each frame and then adds them up. With
    few tokens in a frame, that costs more than the products themselves.
    """

    def __init__(self, block: keras.layers.Layer) -> None:
        super().__init__(dtype=block.dtype_policy, autocast=False)
        self.block = block
        self.built = True

    def call(self, tokens: Any) -> Any:
        block, tokens = self.block, ops.cast(tokens, "float32")
        normed, by_head = block.layer_norm_1(tokens), (-1, tokens.shape[1], block.num_heads, block.key_dim)
        query, key, value = (
            ops.swapaxes(ops.reshape(_applied(dense, normed), by_head), 1, 2)
            for dense in (block.mha.query_dense, block.mha.key_dense, block.mha.value_dense)
        )
        weights = ops.softmax(ops.matmul(query, ops.swapaxes(key, 2, 3)) / math.sqrt(block.key_dim))
        heads = ops.reshape(ops.swapaxes(ops.matmul(weights, value), 1, 2), (-1, *tokens.shape[1:]))
        tokens += _applied(block.mha.output_dense, heads)
        hidden = block.mlp.dense_1.activation(_applied(block.mlp.dense_1, block.layer_norm_2(tokens)))
        return tokens + _applied(block.mlp.dense_2, hidden)


def _applied(dense: keras.layers.Layer, tokens: Any) -> Any:
    """Multiply in the layer's precision. All else is in float32, which a processor computes faster than bfloat16."""
    (length, width), precision = tokens.shape[1:], dense.compute_dtype
    kernel = ops.reshape(ops.cast(dense.kernel, precision), (width, -1))
    rows = ops.cast(ops.matmul(ops.reshape(ops.cast(tokens, precision), (-1, width)), kernel), "float32")
    if dense.bias is not None:
        rows += ops.cast(ops.reshape(dense.bias, (-1,)), "float32")
    return ops.reshape(rows, (-1, length, kernel.shape[1]))


def flattened(layers: list[keras.layers.Layer]) -> list[keras.layers.Layer]:
    """Wrap a classifier's full blocks. keras-hub keeps their class private, so they are told by what they are not."""
    others = FrameTokens | ClassTokenBlock | keras.layers.Dense
    return [layer if isinstance(layer, others) else FlatBlock(layer) for layer in layers]

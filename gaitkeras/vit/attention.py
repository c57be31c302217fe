"""Where a ViT looks: attention rollout (Abnar and Zuidema, 2020)."""

from typing import Any

import numpy as np


def attention_maps(stages: list[Any], frames: np.ndarray) -> np.ndarray:
    """Return each patch's share in the class token, through every block, as (frames, rows, columns)."""
    embed, *blocks, last = stages
    tokens, mixing = embed(frames), []
    for block in [*blocks, last.block]:
        normed = block.layer_norm_1(tokens)
        attended, weights = block.mha(normed, normed, return_attention_scores=True)
        mixing.append(np.asarray(weights, np.float32).mean(axis=1))
        tokens += attended
        tokens += block.mlp(block.layer_norm_2(tokens))
    share: np.ndarray = np.eye(1, mixing[0].shape[-1], dtype=np.float32)
    for weights in reversed(mixing):
        share = (share + share @ weights) / 2  # Half goes by the residual connection.
    return share[:, 0, 1:].reshape(-1, *embed.grid)

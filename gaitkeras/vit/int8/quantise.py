"""A dense layer's weights as int8, rounded so that its outputs on sample inputs change least."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

# Sample inputs span only part of the space; damping keeps the rounding sensible in the rest.
DAMPING = 0.1
# Rounding errors are passed on to later rows in blocks of this many rows, which is faster than row by row.
BLOCK_ROWS = 64
# AVX2 adds the products of two neighbouring rows in 16 bits: 255 × 128 is the most that fits.
PAIR_LIMIT = 128


@dataclass(frozen=True)
class Dense:
    kernel: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True)
class Int8Dense:
    """Stands for `(inputs * gain + shift) @ kernel * scale + bias`."""

    gain: np.ndarray
    shift: np.ndarray
    kernel: np.ndarray
    scale: np.ndarray
    bias: np.ndarray


def quantise(dense: Dense, inputs: np.ndarray, centre: bool) -> Int8Dense:
    """Quantise a layer, given rows of its typical inputs."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    # A few input channels are far larger than the rest: share their range with the weights (SmoothQuant).
    gain = np.sqrt((dense.kernel.std(axis=1) + 1e-8) / np.maximum(spread, np.median(spread) / 2))
    shift = -mean * gain if centre else np.zeros_like(mean)
    kernel = dense.kernel / gain[:, None]
    peak = np.maximum(np.abs(kernel).max(axis=0), np.abs(kernel[::2] + kernel[1::2]).max(axis=0))
    scale = (peak + 1e-12) / (PAIR_LIMIT - 1)
    rounded = _round_with_feedback(kernel / scale, (inputs - mean) * gain)
    # The mean input gives exactly the float layer's output.
    bias = dense.bias + mean @ dense.kernel - (mean * gain + shift) @ rounded * scale
    return Int8Dense(gain, shift, rounded.astype(np.int8), scale, bias)


def _round_with_feedback(kernel: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Round row by row, and let later rows make up for each row's error (GPTQ)."""
    covariance = inputs.T @ inputs / len(inputs)
    covariance[np.diag_indices_from(covariance)] += DAMPING * covariance.diagonal().mean() + 1e-12
    factor = scipy.linalg.cholesky(covariance[::-1, ::-1], lower=True)[::-1, ::-1]
    feedback = np.ascontiguousarray((factor / factor.diagonal()).T)
    rounded, error = np.empty_like(kernel), np.empty_like(kernel)
    for start in range(0, len(kernel), BLOCK_ROWS):
        panel = kernel[start : start + BLOCK_ROWS] + feedback[start : start + BLOCK_ROWS, :start] @ error[:start]
        for row, wanted in enumerate(panel, start):
            partner = rounded[row - 1] if row % 2 else 0
            lowest, highest = np.maximum(-127, -PAIR_LIMIT - partner), np.minimum(127, PAIR_LIMIT - partner)
            rounded[row] = np.rint(wanted + feedback[row, start:row] @ error[start:row]).clip(lowest, highest)
            error[row] = kernel[row] - rounded[row]
    return rounded

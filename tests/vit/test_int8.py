"""Rounding weights to int8."""

import numpy as np
import pytest

from gaitkeras.vit.int8.quantise import Dense, quantise


@pytest.mark.parametrize("seed", range(3))
def test_int8_weights_cannot_overflow_a_16_bit_pair_sum(seed):
    random = np.random.default_rng(seed)
    kernel, inputs = random.normal(size=(130, 40)).astype("f"), random.normal(3, 1, (200, 130)).astype("f")
    layer = quantise(Dense(kernel, np.ones(40, "f")), inputs, centre=bool(seed))
    assert np.abs(layer.kernel[::2].astype(int) + layer.kernel[1::2]).max() <= 128
    outputs = (inputs * layer.gain + layer.shift) @ layer.kernel * layer.scale + layer.bias
    np.testing.assert_allclose(outputs, inputs @ kernel + 1, atol=0.6)

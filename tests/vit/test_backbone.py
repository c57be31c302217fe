"""Fitting a pretrained ViT to 256×256 frames."""

import cv2
import numpy as np

from gaitkeras.vit.backbone import resample_positions


def test_positions_are_resampled_bicubically_and_the_class_tokens_is_kept():
    positions = np.random.default_rng(0).normal(size=(197, 3)).astype(np.float32)
    resampled = resample_positions(positions, 16, 16)
    np.testing.assert_array_equal(resampled[0], positions[0])
    expected = cv2.resize(positions[1:].reshape(14, 14, 3), (16, 16), interpolation=cv2.INTER_CUBIC)
    np.testing.assert_allclose(resampled[1:].reshape(16, 16, 3), expected, atol=1e-4)

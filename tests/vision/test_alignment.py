"""Seeded properties of aligned silhouettes."""

import cv2
import numpy as np
import pytest
from support import masks

from gaitkeras.vision.silhouettes import align, is_aligned
from gaitkeras.walks import VIEWS

seeds = pytest.mark.parametrize("seed", range(8))


@seeds
def test_alignment_fills_the_height_halves_the_mass_and_ignores_place_and_size(seed):
    mask = masks(seed, VIEWS[seed], frames=1)[0]
    aligned = align(mask)
    assert is_aligned(aligned)
    assert np.searchsorted(np.cumsum(aligned.sum(axis=0)), aligned.sum() / 2) in (31, 32)
    np.testing.assert_array_equal(align(np.roll(mask, (seed - 9, 7 * seed), (0, 1))), aligned)
    doubled = align(cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST))
    assert np.abs(doubled - aligned.astype(float)).mean() < 4

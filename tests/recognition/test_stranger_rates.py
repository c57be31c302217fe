"""How often the threshold names a stranger."""

from itertools import product

import numpy as np
import pytest

from gaitkeras.recognition.threshold import threshold


@pytest.mark.parametrize(("camera", "people"), list(product([0.1, 0.65], [3, 10, 200])))
def test_strangers_are_named_at_about_the_stated_rate_whatever_the_camera_and_the_gallery(camera, people):
    strangers = np.sort(np.tanh(np.random.default_rng(0).normal(camera, 0.12, (2000, people))))
    for rate in (0.01, 0.1):
        assert np.mean([scores[-1] >= threshold(scores[:-1], rate) for scores in strangers]) < 1.5 * rate
    assert np.median([threshold(scores[:-1], 0.01) for scores in strangers]) < np.tanh(camera + 0.65)

"""Reading a walk's name from its path."""

import numpy as np
import pytest

from gaitkeras.walks import TAKES, VIEWS, Walk, parse_walk

seeds = pytest.mark.parametrize("seed", range(8))


@seeds
def test_names_parse_in_every_layout(seed):
    random = np.random.default_rng(seed)
    subject = str(random.choice(["007", "Zoë O'Neil", "李明", "a-b_1"]))
    walk = Walk(subject, str(random.choice(list(TAKES))), int(random.integers(1, 7)), int(random.choice(VIEWS)))
    assert parse_walk(f"/data/video/{walk}") == walk
    assert parse_walk(f"deep/{subject}/{subject}/{walk.condition.upper()}-{walk.take}/{walk.view}") == walk
    assert parse_walk(f"{subject}-bkgrd-{walk.view:03d}") is None

"""Telling which way a walk heads from its motion."""

import numpy as np
import pytest
from support import aligned

from gaitkeras.encoder.strips.design import MIRROR_BELOW
from gaitkeras.encoder.strips.heading import heading_template, motion
from gaitkeras.encoder.strips.windows import random_windows
from gaitkeras.vision.silhouettes import mirrored

WALKS = [aligned(seed, frames=30) for seed in range(7)]
*TRAINING, UNSEEN = WALKS
TEMPLATE = heading_template(TRAINING)


def score(walk, template=TEMPLATE):
    return (motion(walk) * template).sum()


def test_an_unseen_walk_scores_near_one_and_its_mirror_image_near_minus_one():
    assert (score(UNSEEN), score(mirrored(UNSEEN))) == pytest.approx((1, -1), abs=0.35)


def test_the_cue_is_motion_and_not_shape():
    assert score(UNSEEN[::-1]) < MIRROR_BELOW
    assert score(np.repeat(UNSEEN[:1], 30, 0)) == pytest.approx(0, abs=1e-3)


def test_training_walks_that_go_both_ways_leave_every_walk_as_it_is():
    template = heading_template([*TRAINING, *map(mirrored, TRAINING)])
    assert min(score(walk, template) for walk in (UNSEEN, mirrored(UNSEEN))) > MIRROR_BELOW


def test_tuning_samples_a_walk_in_the_direction_that_the_encoder_knows():
    samples = [
        random_windows(walk, lambda frames, kept: frames[:, kept], np.random.default_rng(0), TEMPLATE)
        for walk in (UNSEEN, mirrored(UNSEEN))
    ]
    np.testing.assert_array_equal(*samples)

"""Which walks training draws, and how it labels them."""

from itertools import islice

import numpy as np
import pytest
from support import aligned

from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.encoder.sampler import Sampler, balanced
from gaitkeras.encoder.strips.design import OFFSETS
from gaitkeras.encoder.strips.windows import random_windows

NUMBERED = [np.full((1, 1), number) for number in range(3)]


def as_it_is(walk, augment, random):
    return walk


def test_a_batch_depends_on_the_seed_and_its_step_alone():
    def batch(seed, first, skipped):
        sampler = Sampler([aligned(1), aligned(2)], np.arange(2), np.ones(2), random_windows, Augmentation(), 3, seed)
        return next(islice(sampler.batches(first), skipped, None))[0]

    np.testing.assert_array_equal(batch(0, 0, 2), batch(0, 2, 0))
    assert not np.array_equal(batch(0, 2, 0), batch(0, 3, 0))
    assert not np.array_equal(batch(0, 2, 0), batch(1, 2, 0))


def test_walks_are_drawn_by_their_chances():
    sampler = Sampler(NUMBERED, np.arange(3), np.array([3, 0, 1]), as_it_is, Augmentation(), 4000, 0)
    np.testing.assert_allclose(np.bincount(next(sampler.batches(0))[0].ravel()) / 4000, [0.75, 0, 0.25], atol=0.03)


def test_every_build_of_a_person_is_a_class_of_its_own():
    people, side = np.array([1, 0, 1]), np.array([0, 1, 2])
    sampler = Sampler(NUMBERED, people, np.ones(3), as_it_is, Augmentation(builds=5), 300, 0, side)
    walks, labels = next(sampler.batches(0))
    assert sampler.classes == [10, 3]
    assert set(labels[:, 0]) == set(range(10))
    np.testing.assert_array_equal(labels // [5, 1], np.column_stack([people, side])[walks.ravel()])


def test_rare_groups_are_favoured_and_short_walks_avoided():
    chances = balanced(np.array([80, 80, 80, 13, 80]), np.array(list("aaaab")))
    assert chances.tolist() == pytest.approx([0.5, 0.5, 0.5, 0.125, 1])


def test_a_window_holds_the_frames_around_its_centre():
    walk = np.broadcast_to(np.arange(70, dtype=np.uint8)[:, None, None], (70, 64, 64))
    windows = random_windows(walk, lambda frames, kept: frames[:, kept], np.random.default_rng(0))
    numbers = windows[:, 0, 0].astype(int)
    centres = numbers[:, OFFSETS == 0]
    assert windows.shape == (4, 64, 32, 8)
    assert (np.diff(centres.ravel()) >= 0).all() and np.ptp(centres) >= 13
    np.testing.assert_array_equal(numbers, np.clip(centres + OFFSETS, 0, 69))

"""Scoring enrolled people, and how often a calibrated threshold names a stranger. The embeddings are random."""

import numpy as np
import pytest

from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.evaluation.calibration import Calibration, Scene, Strangers
from gaitkeras.evaluation.enrolled import CUES, Enrolled

SIZE = 80
NO_TRAITS = np.empty((SIZE, 0))


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def scene(seed, people=200, level=0.0):
    """Two walks of each person, whose scores with strangers average `level`."""
    random = np.random.default_rng(seed)
    walks = unit(random.normal(size=(people, SIZE)) + 0.4 * random.normal(size=(2, people, SIZE)))
    walks = unit(walks * (1 - level) ** 0.5 + np.eye(SIZE)[0] * level**0.5)
    return Scene(walks[0], np.arange(people), walks[1], np.arange(people), NO_TRAITS)


@pytest.fixture(scope="module")
def calibration():
    return Calibration.fitted(*Strangers.of([scene(0), scene(1, level=0.2), scene(2, level=0.45)]))


@pytest.mark.parametrize("level", [0.1, 0.4])
@pytest.mark.parametrize("size", [1, 3, 20, 150, 1000])
def test_new_strangers_are_named_at_no_more_than_about_the_stated_rate(calibration, level, size):
    unseen = scene(3, size + 500, level)
    assert unseen.rates(size, calibration, 0.01, 3)["strangers named"] < 2
    loose = unseen.rates(size, calibration, 0.1, 3)
    assert loose["strangers named"] < 20 and loose["named rightly"] > 95


def test_a_name_is_given_just_where_the_confidence_reaches_the_rate(calibration):
    _, compared = next(scene(4).galleries(10, 1))
    for rate in (0.01, 0.2):
        is_named = compared.scores.max(1) >= calibration.thresholds(compared, rate)
        assert is_named.any() and (is_named == (calibration.confidences(compared) >= 1 - rate)).all()


def test_walks_at_one_view_are_averaged_and_another_view_is_left_out():
    side, other_side, front = unit(np.array([[1, 0.3, 0], [1, -0.3, 0], [0, 0, 1]]))
    person = Enrolled(np.stack([side, other_side, front]), np.zeros(1, int), np.empty((3, 0)))
    np.testing.assert_allclose(person.compare(np.eye(3, dtype=np.float32)[[0, 2]]).scores, 1, atol=1e-5)


def test_somebody_who_alone_was_enrolled_with_another_camera_is_odd():
    here, there = scene(5, 8, level=0.3), scene(6, 8)
    enrolled = Enrolled(np.vstack([there.enrolled[:1], here.enrolled[1:]]), np.arange(8), NO_TRAITS)
    odd, *usual = enrolled.compare(np.vstack([there.probes[:1], here.probes[1:]])).cues[:, CUES.index("oddness")]
    assert odd > 0.1 > max(usual)


@pytest.mark.parametrize("model", ["packaged", "free"])
def test_a_packaged_threshold_keeps_a_lead_over_the_runner_up_in_a_huge_gallery(model):
    _, compared = next(scene(7, 3000, level=0.5).galleries(2900, 1))
    assert (load_embedder(model).calibration.thresholds(compared, 0.01) > np.sort(compared.scores)[:, -2] + 0.05).all()

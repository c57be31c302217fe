"""Seeded properties of the standard protocol's scores and of the threshold."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from gaitkeras.evaluation.retrieval import Trials
from gaitkeras.evaluation.subjects import SubjectSplit
from gaitkeras.recognition.threshold import threshold
from gaitkeras.walks import Walk

TAKES = [("nm", 1), ("nm", 2), ("nm", 5), ("nm", 6), ("bg", 1), ("cl", 1)]


def brute_force(walks, vectors, condition, same_view):
    cells, pairs = defaultdict(list), []
    gallery = [walk for walk in walks if walk.condition == "nm" and walk.take <= 4]
    for probe in (walk for walk in walks if walk.condition == condition and walk not in gallery):
        for view in {walk.view for walk in gallery if (walk.view == probe.view) == same_view}:
            shown = [walk for walk in gallery if walk.view == view]
            ranked = sorted((np.linalg.norm(vectors[w] - vectors[probe]), w.subject == probe.subject) for w in shown)
            places = [place for place, (_, hit) in enumerate(ranked, 1) if hit]
            precision = np.mean([found / place for found, place in enumerate(places, 1)] or [0])
            cells[probe.view, view].append([1 in places, any(place <= 5 for place in places), precision])
            pairs += ranked
    genuine, impostor = (np.array([distance for distance, hit in pairs if hit == kind]) for kind in (True, False))
    equal_error = min(max((genuine > limit).mean(), (impostor <= limit).mean()) for limit, _ in pairs)
    return 100 * np.array([*np.mean([np.mean(cell, 0) for cell in cells.values()], 0), equal_error])


@pytest.mark.parametrize("seed", range(4))
def test_scores_agree_with_brute_force_when_walks_are_missing(seed):
    random = np.random.default_rng(seed)
    grid = [Walk(str(subject), *take, view) for subject, take, view in product(range(6), TAKES, (0, 18, 90))]
    # Subject 0 is in no gallery at 18°, so their probes must fail there.
    walks = [w for w in grid if random.random() > 0.25 and not (w.subject == "0" and w.view == 18 and w.take < 5)]
    people = random.normal(size=(6, 4))
    vectors = {walk: people[int(walk.subject)] + random.normal(size=4) for walk in walks}
    rows = Trials(walks).score(np.stack(list(vectors.values()))).rows
    assert len(rows) == 6
    for row in rows.to_dict("records"):
        expected = brute_force(walks, vectors, row["test_set"].lower(), row["views"] == "same view")
        np.testing.assert_allclose([row[name] for name in ("rank1", "rank5", "mAP", "EER")], expected)
        assert row["rank1_low"] <= row["rank1"] <= row["rank1_high"]


def test_one_view_is_scored_as_the_same_view():
    walks = [Walk(subject, "nm", take, 90) for subject in "ab" for take in (1, 5)]
    rows = Trials(walks).score(np.array([[0.0], [0.1], [1.0], [0.2]])).rows
    assert rows[["views", "rank1"]].values.tolist() == [["same view", 50]]


def test_validation_holds_out_subjects_63_to_74():
    split = SubjectSplit.standard().validation()
    assert (split.train[-1], split.test[0], split.test[-1], len(split.test)) == ("062", "063", "074", 12)


@pytest.mark.parametrize(("camera", "people"), list(product([0.1, 0.65], [3, 10, 200])))
def test_strangers_are_named_at_about_the_stated_rate_whatever_the_camera_and_the_gallery(camera, people):
    strangers = np.sort(np.tanh(np.random.default_rng(0).normal(camera, 0.12, (2000, people))))
    for rate in (0.01, 0.1):
        assert np.mean([scores[-1] >= threshold(scores[:-1], rate) for scores in strangers]) < 1.5 * rate
    assert np.median([threshold(scores[:-1], 0.01) for scores in strangers]) < np.tanh(camera + 0.65)

"""Seeded properties of the splits, and of the scores on them."""

import numpy as np
import pandas as pd
import pytest

from experiments import cross_view, frontal_view
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.classification import accuracy, predictions_table, score
from gaitkeras.evaluation.splits import Split, checked, frames_table, hold_out, walks_of
from gaitkeras.walks import TAKES, Walk

seeds = pytest.mark.parametrize("seed", range(8))


def gappy_frames(seed, views=(0,)):
    random = np.random.default_rng(seed)
    walks = [
        Walk(f"{subject:03d}", condition, take, view)
        for subject in range(12)
        for condition, last in TAKES.items()
        for take in range(1, last + 1)
        for view in views
        if random.random() > 0.1
    ]
    return frames_table(walks, 3)


@seeds
def test_a_split_keeps_its_units_whole_and_follows_its_seed(seed):
    frames = gappy_frames(seed)
    train, test = hold_out(frames, "condition", seed)
    assert not set(walks_of(train)) & set(walks_of(test))
    assert len(train) + len(test) == len(frames)
    shares = train["condition"].value_counts() / frames["condition"].value_counts()
    np.testing.assert_allclose(shares, 0.7, atol=0.03)
    assert train.equals(hold_out(frames, "condition", seed)[0])
    assert not train.equals(hold_out(frames, "condition", seed + 1)[0])
    train, test = hold_out(frames, "condition", seed, by="subject")
    assert (train["subject"].nunique(), test["subject"].nunique()) == (8, 4)


@seeds
def test_cross_view_never_tests_a_take_that_it_trained_on(seed):
    frames = gappy_frames(seed, views=(0, 180))
    frames = frames[(frames["subject"] != "005") | (frames["view"] != 0)]
    split, notes = checked(*cross_view.splits(frames, seed, 0, 180))
    take = ["subject", "condition", "take"]
    assert split.train[take].merge(split.tests["test"][take]).empty
    assert (set(split.train["view"]), set(split.tests["test"]["view"])) == ({0}, {180})
    assert "005" not in set(split.tests["test"]["subject"])
    assert "dropped subject 005" in notes[0]


def test_the_frontal_view_uses_the_papers_takes():
    (split,) = frontal_view.splits(gappy_frames(0), 0, [0])
    takes = {name: {f"{w.condition}{w.take}" for w in walks_of(rows)} for name, rows in split.table().groupby("set")}
    assert takes == {
        "train": {"nm1", "nm2", "nm3", "nm4"},
        "NM": {"nm5", "nm6"},
        "BG": {"bg1", "bg2"},
        "CL": {"cl1", "cl2"},
    }


def test_leaks_are_refused_or_noted():
    frames = gappy_frames(0)
    with pytest.raises(GaitError, match="frames that it trains on"):
        checked(Split("all", "condition", frames, {"test": frames}))
    with pytest.raises(GaitError, match="never trained on"):
        hold_out(frames, "subject", 0, by="subject")
    train, test = hold_out(frames, "condition", 0, by="frame")
    assert "both sides" in checked(Split("frames", "condition", train, {"test": test}))[1][0]


@seeds
def test_scores_agree_with_plain_loops(seed):
    train, test = hold_out(gappy_frames(seed), "condition", seed)
    split = Split("fit", "condition", train, {"test": test})
    logits = np.random.default_rng(seed).normal(size=(len(train) + len(test), 3))
    table = predictions_table(split.table(), logits, split.classes)
    scores = score(table[: len(train)], table[len(train) :])
    logits, labels = logits[len(train) :], np.array([split.classes.index(name) for name in test["condition"]])
    right = logits.argmax(1) == labels
    assert scores["test_accuracy"] == pytest.approx(100 * right.mean())
    assert scores["balanced_accuracy"] == pytest.approx(100 * np.mean([right[labels == c].mean() for c in range(3)]))
    assert scores["walk_accuracy"] == pytest.approx(
        100 * np.mean(logits.reshape(-1, 3, 3).sum(1).argmax(1) == labels[::3])
    )
    losses = [np.log(np.exp(row).sum()) - row[label] for row, label in zip(logits, labels, strict=True)]
    assert scores["test_loss"] == pytest.approx(np.mean(losses))
    assert scores["majority_baseline"] == pytest.approx(100 * (test["condition"] == "nm").mean())


@pytest.mark.parametrize("frames_each", [1, 50])
def test_an_interval_counts_people_not_frames(frames_each):
    people = pd.DataFrame({"subject": range(100), "label": "a", "predicted": ["a", "b"] * 50})
    assert accuracy(pd.concat([people] * frames_each)) == pytest.approx((50, 40, 60), abs=1.01)


@pytest.mark.parametrize(
    ("target", "by", "cause"), [("condition", "take", "divided by 'take'"), ("age", "walk", "target cannot be 'age'")]
)
def test_an_unknown_unit_or_target_is_refused(target, by, cause):
    with pytest.raises(GaitError, match=cause):
        hold_out(gappy_frames(0), target, 0, by)

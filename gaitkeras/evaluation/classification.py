"""Turning logits into a table of predictions, and that table into scores. Accuracies are in percent."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from gaitkeras.evaluation.splits import WALK_COLUMNS

# An interval comes from this many resamples of the subjects.
RESAMPLES = 2000


def frame_losses(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray(-log_softmax(logits, axis=1)[np.arange(len(labels)), labels])


def epoch_row(test_set: str, logits: np.ndarray, labels: np.ndarray) -> dict[str, str | float]:
    right, loss = logits.argmax(axis=1) == labels, frame_losses(logits, labels)
    return {"test_set": test_set, "test_accuracy": 100 * float(right.mean()), "test_loss": float(loss.mean())}


def predictions_table(rows: pd.DataFrame, logits: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """Add to a split's table each frame's answer and loss, and its walk's answer from the mean logits."""
    names = np.array(classes)
    walk_logits = pd.DataFrame(logits).groupby([rows[column].to_numpy() for column in ["set", *WALK_COLUMNS]])
    return rows.assign(
        predicted=names[logits.argmax(axis=1)],
        probability=np.exp(-frame_losses(logits, logits.argmax(axis=1))),
        loss=frame_losses(logits, pd.Index(classes).get_indexer(rows["label"])),
        walk_predicted=names[walk_logits.transform("mean").to_numpy().argmax(axis=1)],
    )


def accuracy(rows: pd.DataFrame, answer: str = "predicted", balanced: bool = False) -> tuple[float, float, float]:
    """Return the accuracy and its 95% interval, which resamples subjects: one person's frames are alike."""
    subjects = pd.factorize(rows["subject"], sort=True)[0]
    groups = pd.factorize(rows["label"], sort=True)[0] if balanced else np.zeros_like(subjects)
    right, total = np.zeros((2, subjects.max() + 1, groups.max() + 1))
    np.add.at(right, (subjects, groups), (rows[answer] == rows["label"]).to_numpy())
    np.add.at(total, (subjects, groups), 1)
    weights = subject_weights(len(total))
    with np.errstate(invalid="ignore"):  # A resample may lack a class.
        return interval(100 * np.nanmean((weights @ right) / (weights @ total), axis=1))


def subject_weights(people: int) -> np.ndarray:
    """Return how often each subject counts: once in the first row, then as drawn in each resample."""
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES)
    return np.vstack([np.ones(people), draws])


def interval(scores: np.ndarray) -> tuple[float, float, float]:
    """Given a score for each row of `subject_weights`, return the real one and its 95% interval."""
    low, high = np.nanpercentile(scores[1:], [2.5, 97.5])
    return float(scores[0]), float(low), float(high)


def score(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """Score one fit on one test set."""
    walks = test.drop_duplicates(WALK_COLUMNS)
    accuracies = {
        "train_accuracy": accuracy(train),
        "test_accuracy": accuracy(test),
        "walk_accuracy": accuracy(walks, "walk_predicted"),
        "balanced_accuracy": accuracy(test, balanced=True),
    }
    return {
        **{name: value for name, (value, _, _) in accuracies.items()},
        "train_loss": train["loss"].mean(),
        "test_loss": test["loss"].mean(),
        "majority_baseline": 100 * (test["label"] == train["label"].mode()[0]).mean(),
        **{f"{name}_{end}": values[at] for name, values in accuracies.items() for at, end in ((1, "low"), (2, "high"))},
        "train_frames": len(train),
        "test_frames": len(test),
        "test_walks": len(walks),
    }


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray((first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1))

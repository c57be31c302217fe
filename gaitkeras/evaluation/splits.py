"""Who trains and who is tested. A split is made of rows of the frames table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gaitkeras.errors import GaitError
from gaitkeras.walks import Walk

# These columns name a walk.
WALK_COLUMNS = ["subject", "condition", "take", "view"]
# These name one of its sampled frames.
FRAME_COLUMNS = [*WALK_COLUMNS, "frame"]
# The units that `hold_out` can keep whole, with the columns that name each.
SPLIT_UNITS = {"frame": FRAME_COLUMNS, "walk": WALK_COLUMNS, "subject": ["subject"]}
# This share of the units trains, as in the paper.
TRAIN_SHARE = 0.7


@dataclass(frozen=True)
class Split:
    """The rows on which one fit trains and is tested. A protocol's `splits` function yields these.

    Args:
        name: Names the fit and its folder.
        target: The column that holds the classes. It may be one that the protocol has added.
        train: The rows of the frames table to train on.
        tests: The rows of each test set, by its name. None may be called "train", or share a frame with `train`.

    Example:
        >>> coat = frames["condition"] == "cl"
        >>> split = gaitkeras.Split("coats", "subject", frames[~coat], {"coat": frames[coat]})
    """

    name: str
    target: str
    train: pd.DataFrame
    tests: Mapping[str, pd.DataFrame]

    @property
    def classes(self) -> list[str]:
        """The classes that have training rows, in the order of the logits."""
        return sorted(set(self.train[self.target].astype(str)))

    def table(self) -> pd.DataFrame:
        """Stack the training rows, then each test set's, with their `set` and `label`."""
        parts = [
            rows[FRAME_COLUMNS].assign(set=name, label=rows[self.target].astype(str))
            for name, rows in [("train", self.train), *self.tests.items()]
        ]
        return pd.concat(parts, ignore_index=True)


def frames_table(walks: Sequence[Walk], frames: int) -> pd.DataFrame:
    """Return a row for each sampled frame; `frame` counts from 0 within its walk."""
    rows = [(walk.subject, walk.condition, walk.take, walk.view, frame) for walk in walks for frame in range(frames)]
    return pd.DataFrame(rows, columns=FRAME_COLUMNS)


def walks_of(rows: pd.DataFrame) -> list[Walk]:
    """Return each row's walk."""
    return [Walk(*values) for values in zip(*(rows[column].tolist() for column in WALK_COLUMNS), strict=True)]


def shares_walks(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return not set(walks_of(first)).isdisjoint(walks_of(second))


def check_view(view: int, present: Collection[int]) -> None:
    if view not in present:
        views = " ".join(map(str, sorted(present)))
        raise GaitError(f"the data has no walk at {view}°: choose among its views, which are {views}")


def at_view(frames: pd.DataFrame, view: int) -> pd.DataFrame:
    check_view(view, set(frames["view"]))
    return frames[frames["view"] == view]


def hold_out(rows: pd.DataFrame, target: str, seed: int, by: str = "walk") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Divide rows of the frames table at random, 70% for training and 30% for testing.

    Args:
        rows: The rows to divide.
        target: The column that holds the classes. Walks and frames are divided within each class.
        seed: Decides the division.
        by: The unit that stays whole on one side: "walk", "frame" or "subject".

    Returns:
        The training rows and the test rows.

    Raises:
        GaitError: If `by` is no such unit, `target` is no column, or subjects are both the classes and the unit.

    Example:
        >>> train, test = gaitkeras.hold_out(frames[frames["view"] == 90], "condition", seed=0)
    """
    if by not in SPLIT_UNITS:
        raise GaitError(f"rows cannot be divided by {by!r}: give one of {', '.join(SPLIT_UNITS)}")
    if target not in rows:
        raise GaitError(f"target cannot be {target!r}: give one of the columns {', '.join(map(str, rows.columns))}")
    if by == target == "subject":
        raise GaitError("a classifier cannot name subjects that it never trained on: use --split-by walk")
    random = np.random.default_rng(seed)
    units = rows.groupby(SPLIT_UNITS[by]).ngroup()
    chosen: list[int] = []
    for group in [units] if by == "subject" else [group for _, group in units.groupby(rows[target])]:
        shuffled = random.permutation(np.unique(group))
        chosen += shuffled[: round(TRAIN_SHARE * len(shuffled))].tolist()
    return rows[units.isin(chosen)], rows[~units.isin(chosen)]


def other_takes(rows: pd.DataFrame, used: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of takes that `used` lacks: every view of a take is filmed at once."""
    take = ["subject", "condition", "take"]
    return rows[~pd.MultiIndex.from_frame(rows[take]).isin(pd.MultiIndex.from_frame(used[take]))]


def checked(split: Split) -> tuple[Split, list[str]]:
    """Drop what cannot be scored, refuse what cannot be right, and return notes on both."""
    if split.target not in split.train or len(split.classes) < 2:
        raise GaitError(f"{split.name} has under two classes of {split.target} to train on: use data with more")
    if "train" in split.tests:
        raise GaitError(f"{split.name} has a test set called train: rename it")
    notes, tests = [], {}
    for name, rows in split.tests.items():
        known = rows[split.target].astype(str).isin(split.classes)
        if not known.all():
            dropped = ", ".join(sorted(set(rows[split.target][~known].astype(str))))
            notes.append(f"{split.name}, {name}: dropped {split.target} {dropped}, with no walk to train on.")
        if len(rows[FRAME_COLUMNS].merge(split.train[FRAME_COLUMNS])):
            raise GaitError(f"{split.name} tests {name} on frames that it trains on: make the two disjoint")
        if shares_walks(split.train, rows):
            notes.append(f"{split.name}, {name}: walks have frames on both sides, which flatters the score.")
        if known.any():
            tests[name] = rows[known]
        else:
            notes.append(f"{split.name}, {name}: not scored, as the data has no walk for it.")
    if not tests:
        raise GaitError(f"{split.name} has no walk to test on: use data with more takes for each subject")
    return replace(split, tests=tests), notes

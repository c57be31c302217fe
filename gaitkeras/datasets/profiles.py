"""Telling whether two data sets hold the same people under the same names, however each one was converted.

A digest cannot tell, because it changes with the sampling, the subset and the copy. A walk's profile hardly does.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from gaitkeras.walks import Walk

# A function that yields the aligned silhouettes of the walks that it is given, in any order.
Reader = Callable[[Sequence[Walk]], Iterable[tuple[Walk, np.ndarray]]]
# A profile has the body's width in this many bands, from the head to the feet.
BANDS = 4
# Profiles of the same walks differ by less than this share. On CASIA-B, a walk's first 30 frames typically differ
# from all of it by 3.5%, and another person's walk by 9%.
TOLERANCE = 0.05
# Another copy may change every walk alike. With this many people, that change can be measured and removed.
MANY_PEOPLE = 10
# What then remains of the differences is under this share.
RESIDUAL_TOLERANCE = 0.04
# At most this many walks are read for one comparison.
COMPARED_WALKS = 60


def profile(silhouettes: np.ndarray) -> np.ndarray:
    """Return the mean width of each band in pixels, as the median over the frames."""
    areas = silhouettes.reshape(len(silhouettes), BANDS, -1).sum(2) / 255
    return np.asarray(np.median(areas, 0) / (silhouettes.shape[1] / BANDS))


def difference(found: np.ndarray, known: np.ndarray, shared_removed: bool = False) -> float:
    """Return the median share by which rows of profiles differ, optionally without what all the rows share."""
    # The small term keeps a band that is empty from dividing by zero.
    shares = np.log((found + 1e-3) / (known + 1e-3))
    return float(np.median(np.abs(shares - np.median(shares, 0) if shared_removed else shares).mean(1)))


def agree(found: np.ndarray, known: np.ndarray, people: int) -> bool:
    """Tell whether rows of profiles, which come from this many people, are those of the same walks."""
    if difference(found, known) < TOLERANCE:
        return True
    return people >= MANY_PEOPLE and difference(found, known, shared_removed=True) < RESIDUAL_TOLERANCE


def spread_over_subjects(walks: Iterable[Walk], most: int) -> list[Walk]:
    """Choose every subject's first walk, then every subject's second, and so on."""
    seen: Counter[str] = Counter()
    turns = {}
    for walk in sorted(walks):
        turns[walk] = seen[walk.subject] = seen[walk.subject] + 1
    return sorted(turns, key=turns.__getitem__)[:most]


def are_alike(known: Mapping[Walk, np.ndarray], read: Reader) -> bool | None:
    """Tell whether most of these walks have their known profiles, or None if there is no walk to compare."""
    if not known:
        return None
    found = {walk: profile(silhouettes) for walk, silhouettes in read(spread_over_subjects(known, COMPARED_WALKS))}
    people = len({walk.subject for walk in found})
    return agree(np.stack(list(found.values())), np.stack([known[walk] for walk in found]), people)

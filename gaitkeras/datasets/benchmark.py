"""What a public data set's file must provide, the list of those files, and the gallery of any other data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Protocol

import numpy as np
import pandas as pd

from gaitkeras.datasets.casia_b import CASIA_B
from gaitkeras.datasets.profiles import Reader
from gaitkeras.evaluation.retrieval import GalleryChoice
from gaitkeras.evaluation.subjects import SubjectSplit
from gaitkeras.walks import GALLERY_TAKES, Walk


class Benchmark(Protocol):
    """A public data set and its standard test.

    Attributes:
        name: What encoders' cards call it.
        views: The views of the standard test, in degrees.
        split: The subjects who train and those who are tested.
        published: Other models' cross-view rank-1 in percent, by model and then by test set.
    """

    name: str
    views: Sequence[int]
    split: SubjectSplit
    published: Mapping[str, Mapping[str, float]]

    def recognises(self, walks: Sequence[Walk], read: Reader) -> bool:
        """Tell whether these walks are all of this data set or a part of it, with no other walk among them."""

    def profiles(self, walks: Sequence[Walk]) -> dict[Walk, np.ndarray]:
        """Return the known profiles of the walks that have these names. It may know none."""

    def gallery(self, walks: Sequence[Walk]) -> GalleryChoice:
        """Choose the gallery among the test subjects' walks."""


BENCHMARKS: dict[str, Benchmark] = {benchmark.name: benchmark for benchmark in (CASIA_B,)}


def own_gallery(walks: Sequence[Walk]) -> GalleryChoice:
    """Choose as CASIA-B does if that leaves most people a gallery walk and a probe, and otherwise the early takes."""
    table, usual = pd.DataFrame(map(asdict, walks)), CASIA_B.gallery(walks)
    if (pd.Series(usual.chosen).groupby(table["subject"]).nunique() == 2).mean() > 0.5:
        return usual
    condition = "nm" if "nm" in set(table["condition"]) else table["condition"].mode()[0]
    takes = table.groupby(["subject", "condition", "view"])["take"]
    is_early = takes.rank() <= np.minimum((takes.transform("size") + 1) // 2, GALLERY_TAKES)
    rule = f"The gallery is the first half of each subject's {condition} takes at one view, four at most."
    return GalleryChoice((is_early & (table["condition"] == condition)).to_numpy(), rule)

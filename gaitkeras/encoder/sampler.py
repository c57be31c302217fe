"""Batches of windows. Each depends on the seed and its step alone, so a resumed fit sees the same ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.encoder.design import COLUMNS, MIRROR_BELOW, OFFSETS, WIDTH, window_frames
from gaitkeras.encoder.heading import motion
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE, mirrored

WINDOWS = 4
# The windows of a sample are spread over one to two strides.
SPANS = (26, 60)


@dataclass(frozen=True)
class Sampler:
    """Draws each of `walks` with its chance. Every build of a class is a class of its own."""

    walks: Sequence[np.ndarray]
    labels: np.ndarray
    chances: np.ndarray
    augmentation: Augmentation
    batch_size: int
    seed: int
    # A pretrained encoder's, which has only seen walks that head one way.
    heading: np.ndarray | None = None
    # A second task's labels.
    side_labels: np.ndarray | None = None

    @property
    def classes(self) -> list[int]:
        side = [] if self.side_labels is None else [int(self.side_labels.max()) + 1]
        return [(int(self.labels.max()) + 1) * self.augmentation.builds, *side]

    def batches(self, first_step: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        cumulative = np.cumsum(self.chances)
        for step in count(first_step):
            random = np.random.default_rng([self.seed, step])
            chosen = np.searchsorted(cumulative, random.uniform(0, cumulative[-1], self.batch_size))
            builds = random.integers(self.augmentation.builds, size=self.batch_size)
            windows = [self._sample(self.walks[at], build, random) for at, build in zip(chosen, builds, strict=True)]
            side = [] if self.side_labels is None else [self.side_labels[chosen]]
            labels = np.column_stack([self.labels[chosen] * self.augmentation.builds + builds, *side])
            yield np.stack(windows), labels.astype(np.int32)

    def _sample(self, walk: np.ndarray, build: int, random: np.random.Generator) -> np.ndarray:
        if self.heading is not None and (motion(walk) * self.heading).sum() < MIRROR_BELOW:
            walk = mirrored(walk)
        span = min(len(walk), int(random.integers(*SPANS)))
        centres = random.uniform(0, len(walk) - span) + (np.arange(WINDOWS) + random.random(WINDOWS)) * span / WINDOWS
        frames = walk[window_frames(centres.astype(int), len(walk)).ravel()]
        changed = self.augmentation.apply(np.ascontiguousarray(frames.transpose(1, 2, 0)), build, random)
        return changed.reshape(SILHOUETTE_SIZE, WIDTH, WINDOWS, len(OFFSETS)).transpose(2, 0, 1, 3)


def even_windows(walk: np.ndarray, windows: int) -> np.ndarray:
    """Return a fixed number of windows, unchanged and evenly spaced."""
    centres = ((np.arange(windows) + 0.5) * len(walk) / windows).astype(int)
    return np.asarray(walk[..., COLUMNS][window_frames(centres, len(walk))].transpose(0, 2, 3, 1))


def balanced(lengths: np.ndarray, *groupings: np.ndarray) -> np.ndarray:
    """Return chances that favour rare groups, by the square root of their rarity, and shun stubs of walks."""
    chances = np.minimum(lengths / SPANS[0], 1) ** 2
    for groups in groupings:
        _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        chances = chances / np.sqrt(sizes[numbers])
    return np.asarray(chances)

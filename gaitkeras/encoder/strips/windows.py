"""Cutting a walk into the fixed number of windows that training reads."""

import numpy as np

from gaitkeras.encoder.augmentation import Augment
from gaitkeras.encoder.strips.design import COLUMNS, GROUP_WINDOWS, MIRROR_BELOW, OFFSETS, WIDTH
from gaitkeras.encoder.strips.heading import motion
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE, mirrored

# A training sample is one group of windows. They are spread over at least this many frames, which is about one stride.
SHORTEST_SPAN = 26
# They are spread over fewer than this many frames, which is about two strides.
LONGEST_SPAN = 60


def random_windows(
    walk: np.ndarray, augment: Augment, random: np.random.Generator, heading: np.ndarray | None = None
) -> np.ndarray:
    """Return augmented windows from a random part of a walk, as (windows, 64, 32, 8).

    A pretrained encoder has only seen walks that head one way. Given its `heading` weights, the others are mirrored.
    """
    if heading is not None and (motion(walk) * heading).sum() < MIRROR_BELOW:
        walk = mirrored(walk)
    span = min(len(walk), int(random.integers(SHORTEST_SPAN, LONGEST_SPAN)))
    start = random.uniform(0, len(walk) - span)
    centres = start + (np.arange(GROUP_WINDOWS) + random.random(GROUP_WINDOWS)) * span / GROUP_WINDOWS
    frames = walk[_window_frames(centres.astype(int), len(walk)).ravel()]
    augmented = augment(np.ascontiguousarray(frames.transpose(1, 2, 0)), COLUMNS)
    return augmented.reshape(SILHOUETTE_SIZE, WIDTH, GROUP_WINDOWS, len(OFFSETS)).transpose(2, 0, 1, 3)


def even_windows(walk: np.ndarray, windows: int) -> np.ndarray:
    """Return evenly spaced windows without augmentation."""
    centres = ((np.arange(windows) + 0.5) * len(walk) / windows).astype(int)
    return np.asarray(walk[..., COLUMNS][_window_frames(centres, len(walk))].transpose(0, 2, 3, 1))


def _window_frames(centres: np.ndarray, length: int) -> np.ndarray:
    """Return the frame numbers of each window. A walk's first and last frames stand in for those beyond its ends."""
    return np.asarray(np.clip(centres[:, None] + OFFSETS, 0, length - 1))

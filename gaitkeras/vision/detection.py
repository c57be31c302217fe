"""The seam between frames and tracks: whatever finds the people in a frame."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gaitkeras.media.frames import Frame

# Left, top, right and bottom, in the pixels of a frame's image. The last two lie just outside.
Box = tuple[float, float, float, float]


class Detection(NamedTuple):
    """One person in one frame.

    Attributes:
        box: Their whole body, with any part that is hidden or outside the frame.
        mask: What can be seen of them, as 0 or 255, at any resolution.
        mask_box: Where the mask lies in the frame.
        confidence: How sure the detector is that this is a person, from 0 to 1.
        is_cut_off: Whether the frame's edge cuts them.
        is_hidden: Whether something stands in front of them.
        colours: Their clothes from head to feet, a row for each band, with NaN where a band is hidden.
    """

    box: Box
    mask: np.ndarray
    mask_box: Box
    confidence: float = 1.0
    is_cut_off: bool = False
    is_hidden: bool = False
    colours: np.ndarray | None = None


class Detector(Protocol):
    """One detector reads one clip, in order, and may remember its earlier frames."""

    @property
    def separates_people(self) -> bool:
        """Tell whether people who overlap come back as one detection each."""

    def detect(self, frame: Frame, expected: Sequence[Box]) -> list[Detection]:
        """Find everybody in a frame. `expected` is where the tracker looks for those whom it already follows."""


def centre_and_height(box: Box) -> tuple[float, float, float]:
    """Return x, y and height. A walker's width changes with every step, so it says nothing of where they are."""
    left, top, right, bottom = map(float, box)
    return (left + right) / 2, (top + bottom) / 2, bottom - top


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the area that each of the first boxes shares with each of the second."""
    first = first[:, None]
    sides = np.minimum(first[..., 2:], second[:, 2:]) - np.maximum(first[..., :2], second[:, :2])
    return np.asarray(np.maximum(sides, 0).prod(-1))

"""A walk as another camera and another segmenter would have given it."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.vision.silhouettes import CENTRE_COLUMN, SILHOUETTE_SIZE

# A random camera makes bodies between these many times as wide.
WIDTHS = (0.7, 1.35)
# The standard deviation of a random camera's bend, in pixels.
BEND_SPREAD = 0.7
# The changes that a random segmenter makes to the outline.
OUTLINES = Augmentation(builds=1, coat=0, bag=0, patch=0, outline=0.5, shadow=0.3, edges=0.8)
# The augmentation takes frames as channels, of which OpenCV allows only so many.
MAX_FRAMES = 64


@dataclass(frozen=True)
class Distortion:
    """A camera's mark on every silhouette.

    Attributes:
        width: Bodies are this many times as wide.
        bend: Their middle rows move up by this many pixels, as under a low camera.
        lean: They lean by this many radians.
        thickening: Their outline moves out by this many pixels.
    """

    width: float = 1.0
    bend: float = 0.0
    lean: float = 0.0
    thickening: int = 0

    def __call__(self, walk: np.ndarray) -> np.ndarray:
        row, column = np.mgrid[:SILHOUETTE_SIZE, :SILHOUETTE_SIZE]
        columns = CENTRE_COLUMN + (column - CENTRE_COLUMN) / self.width + self.lean * (row - SILHOUETTE_SIZE / 2)
        rows = row + self.bend * np.sin(row * np.pi / (SILHOUETTE_SIZE - 1))
        places, brush = np.dstack([columns, rows]).astype(np.float32), np.ones((2 * self.thickening + 1,) * 2, np.uint8)
        return np.stack([cv2.remap(cv2.dilate(frame, brush), places, None, cv2.INTER_LINEAR) for frame in walk])


# This is what pixels that are not square do, if nothing says so.
SQUEEZING = Distortion(width=0.75)
# This is a low and tilted camera, with a generous segmenter.
DISTORTING = Distortion(bend=2.5, lean=0.08, thickening=1)


def by_a_random_camera(walk: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return the middle of a walk, under a random distortion and with another outline."""
    middle = walk[max(len(walk) - MAX_FRAMES, 0) // 2 :][:MAX_FRAMES]
    seen = Distortion(np.exp(random.uniform(*np.log(WIDTHS))), random.normal(0, BEND_SPREAD))(middle)
    # OpenCV would drop the axis of a single channel, so a walk of one frame has it twice.
    stacked = np.ascontiguousarray(np.repeat(seen, 1 + (len(seen) == 1), 0).transpose(1, 2, 0))
    return OUTLINES.apply(stacked, slice(None), 0, random).transpose(2, 0, 1)

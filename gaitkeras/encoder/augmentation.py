"""Random changes to a walk's frames, stacked as the channels of one 64×64 image."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitkeras.encoder.design import COLUMNS
from gaitkeras.vision.silhouettes import CENTRE_COLUMN, SILHOUETTE_SIZE

_ROWS, _COLUMNS = np.mgrid[:SILHOUETTE_SIZE, COLUMNS].astype(np.float32)
_MIDDLE = (SILHOUETTE_SIZE - 1) / 2
# Each build makes a new person of a real one: how far rows move, in how many half waves, and the change of width.
BUILDS = ((0, 0, 0), (1.6, 1, 0.06), (-1.6, 1, -0.06), (1.6, 2, -0.06), (-1.6, 2, 0.06))
LEAN, STRETCH, SHIFT = 0.02, 0.012, 0.35


@dataclass(frozen=True)
class Augmentation:
    """The chance of each change to a walk, and how many builds of each person there are."""

    builds: int = len(BUILDS)
    coat: float = 0.2
    bag: float = 0.1
    patch: float = 0.35
    outline: float = 0.1
    shadow: float = 0.1
    mirror: float = 0.0
    # For data in which nobody changes clothes.
    outfit: float = 0.0

    def apply(self, frames: np.ndarray, build: int, random: np.random.Generator) -> np.ndarray:
        """Change the frames in place, and return the columns that the encoder reads."""
        changes = [(self.coat, _coat), (self.bag, _bag), (self.patch, _patch), (self.outline, _outline)]
        for chance, change in [*changes, (self.shadow, _shadow)]:
            if random.random() < chance:
                change(frames, random)
        if self.outfit and random.random() < self.outfit:
            _outfit(frames, random)
        reach, waves, width = BUILDS[build]
        lean, shift = random.normal(0, LEAN), random.normal(0, SHIFT)
        stretch = 1 + width + random.normal(0, STRETCH)
        columns = _MIDDLE + (_COLUMNS - _MIDDLE) * stretch + lean * (_ROWS - _MIDDLE) + shift
        if random.random() < self.mirror:
            columns = 2 * CENTRE_COLUMN - columns
        rows = _ROWS + reach * np.sin(_ROWS * (np.pi * waves / (SILHOUETTE_SIZE - 1))) - lean * (_COLUMNS - _MIDDLE)
        return cv2.remap(frames, columns, rows, cv2.INTER_LINEAR)


def _coat(frames: np.ndarray, random: np.random.Generator) -> None:
    torso, width = slice(random.integers(8, 14), random.integers(30, 48)), int(random.integers(2, 5))
    frames[torso] = cv2.dilate(frames[torso], np.ones((1, width), np.uint8), anchor=(int(random.integers(width)), 0))


def _outfit(frames: np.ndarray, random: np.random.Generator) -> None:
    """Make the trunk bulkier or slimmer all round, so that only its movement tells who it is."""
    trunk = slice(random.integers(7, 12), random.integers(30, 42))
    brush = np.ones((random.choice([1, 3]), random.choice([3, 3, 5])), np.uint8)
    changed = (cv2.dilate if random.random() < 0.75 else cv2.erode)(frames, brush)
    share = random.uniform(0.4, 1)
    frames[trunk] = cv2.addWeighted(frames[trunk], 1 - share, changed[trunk], share, 0)


def _bag(frames: np.ndarray, random: np.random.Generator) -> None:
    centre = _MIDDLE + random.choice([-1, 1]) * random.uniform(4, 10), random.uniform(18, 40)
    frames[_ellipse(centre, (random.uniform(4, 10), random.uniform(7, 16)))] = 255


def _patch(frames: np.ndarray, random: np.random.Generator) -> None:
    """A hole where the clothes match the wall, or a piece of the scene stuck to the body."""
    height, width = random.integers(2, 12), random.integers(2, 9)
    top, left = random.integers(0, 50), random.integers(22, 42 - width // 2)
    frames[top : top + height, left : left + width] = 0 if random.random() < 0.65 else 255


def _outline(frames: np.ndarray, random: np.random.Generator) -> None:
    """Another extractor cuts the edge a little further in or out."""
    morph = cv2.dilate if random.random() < 0.5 else cv2.erode
    share = random.uniform(0.2, 0.6)
    cv2.addWeighted(
        frames, 1 - share, morph(frames, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))), share, 0, frames
    )


def _shadow(frames: np.ndarray, random: np.random.Generator) -> None:
    """What is left of a shadow or a reflection spreads from the feet."""
    floor, width = slice(random.integers(58, 63), None), int(random.integers(3, 9))
    frames[floor] = cv2.dilate(frames[floor], np.ones((3, width), np.uint8), anchor=(int(random.integers(width)), 2))


def _ellipse(centre: tuple[float, float], size: tuple[float, float]) -> np.ndarray:
    canvas = np.zeros((SILHOUETTE_SIZE, SILHOUETTE_SIZE), np.uint8)
    return cv2.ellipse(canvas, (centre, size, 0), (1,), cv2.FILLED) > 0

"""The proposal network: a frame to the places where somebody may stand."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitkeras.vision.detection import Box
from gaitkeras.vision.segmenter.design import CELL, OUTSIDE, PROPOSED_ROWS, SIDE_MULTIPLE, TYPICAL_ROWS
from gaitkeras.vision.segmenter.runtime import run_network

# A frame is searched at this height at most, where a twelfth of it is a little over the least that the network finds.
SEARCHED_ROWS = 312
# Taller people are found in a copy that is this many times smaller.
PYRAMID_STEP = 2.6
# The mask network has the last word, so a faint peak is worth a look.
MIN_HEAT = 0.2
# No more places than this are tried in one frame.
MAX_PROPOSALS = 40
# The network needs this many pixels around a person to know them.
CONTEXT = 48


def proposals(image: np.ndarray, region: Box) -> list[tuple[float, float, float]]:
    """Return the x, y and height of likely people in a region of a BGR image, likeliest first."""
    found = []
    for level in _pyramid(image):
        scale = len(level) / len(image)
        left, top = (max(int(edge * scale) - CONTEXT, 0) for edge in region[:2])
        right, bottom = (int(edge * scale) + CONTEXT for edge in region[2:])
        for heat, x, y, rows in peaks(_cells(level[top:bottom, left:right]), MIN_HEAT):
            found.append((heat, (left + x) / scale, (top + y) / scale, rows / scale))
    return [place[1:] for place in sorted(found, reverse=True)[:MAX_PROPOSALS]]


def shrunk(image: np.ndarray, rows: int) -> np.ndarray:
    """Scale an image down to a height. Halvings and one bilinear step are many times faster than exact areas."""
    size = max(round(image.shape[1] * rows / len(image)), 1), rows
    while len(image) >= 1.9 * rows and image.shape[1] > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size)


def _pyramid(image: np.ndarray) -> Iterator[np.ndarray]:
    yield (level := shrunk(image, min(SEARCHED_ROWS, len(image))))
    while len(level) > PROPOSED_ROWS[1]:
        yield (level := shrunk(level, round(len(level) / PYRAMID_STEP)))


def _cells(picture: np.ndarray) -> np.ndarray:
    below, right = (-side % SIDE_MULTIPLE for side in picture.shape[:2])
    border = cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED
    return run_network("proposals", cv2.copyMakeBorder(picture, 0, below, 0, right, border, None, (OUTSIDE,) * 3))


def peaks(cells: np.ndarray, min_heat: float) -> list[list[float]]:
    """Read the network's answer as the heat, x, y and height of each peak."""
    heat = 1 / (1 + np.exp(-cells[..., 0]))
    ys, xs = np.nonzero((heat > min_heat) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))))
    _, across, down, size = cells[ys, xs].T
    rows = TYPICAL_ROWS * np.exp(size)
    centres = (xs + 0.5) * CELL + across * rows, (ys + 0.5) * CELL + down * rows
    return list(np.column_stack([heat[ys, xs], *centres, rows]).tolist())

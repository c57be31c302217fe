"""The frames of a trail that show one whole person walking."""

from dataclasses import dataclass

import numpy as np

from gaitkeras.vision.gait_frames import whole_frames
from gaitkeras.vision.silhouettes import FRAME_RATE, at_frame_rate, mirrored
from gaitkeras.vision.tracking import Trail

# Most of a stride.
MIN_WALK_FRAMES = 20
# In an aligned silhouette: one person's head and chest are at most this wide, and their area is in this range.
HEAD, CHEST, LEGS = slice(1, 6), slice(12, 22), slice(40, 64)
MAX_HEAD, MAX_CHEST, AREAS = 17, 28, (360, 1400)
# Within this many seconds either way, a walker moves this share of their height, or their legs change this much.
MOMENT, MIN_TRAVEL, MIN_LEG_CHANGE = 0.25, 0.05, 0.3
# A trail that was shared counts only where it shows one person for this long before and after.
APART_SECONDS = 0.7

CROWDED = "the people in it overlap: film one at a time"
CUT_OFF = "nobody is seen whole for long enough: film head to feet, clear of the frame's edges"
STILL = "nobody walks in it: film a few strides"
TOO_SHORT = f"the walk is too short: film at least {MIN_WALK_FRAMES / FRAME_RATE} seconds of it"


@dataclass(frozen=True)
class Walking:
    """The silhouettes at 25 frames a second, and each one's frame and box in the footage."""

    silhouettes: np.ndarray
    frames: np.ndarray
    boxes: np.ndarray


def walking(trail: Trail, rate: float, size: tuple[int, int]) -> Walking | str:
    """Return the walk, or why the trail has none. `size` is the frame's width and height."""
    frames, boxes = np.array(trail.frames), np.array(trail.boxes)
    if _ticks(len(frames), rate) < MIN_WALK_FRAMES:
        return TOO_SHORT
    silhouettes = np.stack(trail.silhouettes)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    inside = (boxes[:, :2] > 0).all(1) & (boxes[:, 2:] < size).all(1) & (widths < heights)
    alone, shapes = _one_person(silhouettes), np.stack([heights, trail.areas, inside], 1).astype(float)
    if trail.crowded:
        alone = _longest_run(alone, round(APART_SECONDS * rate))
    whole = whole_frames(shapes, alone)
    kept = whole & _moving(silhouettes, boxes, round(MOMENT * rate))
    for enough, cause in ((inside, CUT_OFF), (inside & alone, CROWDED), (whole, CUT_OFF), (kept, STILL)):
        if _ticks(enough.sum(), rate) < MIN_WALK_FRAMES:
            return cause
    _face_one_way(silhouettes, boxes, round(2 * MOMENT * rate))
    chosen = np.flatnonzero(kept)[at_frame_rate(frames[kept] / rate)]
    return Walking(silhouettes[chosen], frames[chosen], boxes[chosen]) if len(chosen) >= MIN_WALK_FRAMES else TOO_SHORT


def _ticks(frames: int, rate: float) -> int:
    return round(frames * FRAME_RATE / rate)


def _one_person(silhouettes: np.ndarray) -> np.ndarray:
    solid = silhouettes > 127

    def reach(rows: slice) -> np.ndarray:
        """From the first column that these rows fill to the last."""
        columns = solid[:, rows].mean(1) > 0.4
        return np.asarray((columns.shape[1] - columns[:, ::-1].argmax(1) - columns.argmax(1)) * columns.any(1))

    areas = solid.sum((1, 2))
    return np.asarray((reach(HEAD) <= MAX_HEAD) & (reach(CHEST) <= MAX_CHEST) & (AREAS[0] < areas) & (areas < AREAS[1]))


def _longest_run(flags: np.ndarray, margin: int) -> np.ndarray:
    """Keep the longest unbroken stretch, less a margin at each end."""
    breaks = np.flatnonzero(~np.pad(flags, 1))
    at = np.diff(breaks).argmax()
    places = np.arange(len(flags))
    return np.asarray((places >= breaks[at] + margin) & (places < breaks[at + 1] - 1 - margin))


def _around(values: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    places = np.arange(len(values))
    return values[np.maximum(places - reach, 0)], values[np.minimum(places + reach, len(values) - 1)]


def _moving(silhouettes: np.ndarray, boxes: np.ndarray, reach: int) -> np.ndarray:
    heights = boxes[:, 3] - boxes[:, 1]
    before, after = _around(boxes, reach)
    left, top, right, bottom = (after - before).T
    # An arm that waves moves one side of the box only.
    sideways = np.minimum(abs(left), abs(right)) * (left * right > 0)
    legs = silhouettes[:, LEGS] > 127
    change = np.max([(legs ^ other).sum((1, 2)) for other in _around(legs, reach)], axis=0)
    return np.asarray(
        (sideways + abs(top) + abs(bottom) > MIN_TRAVEL * heights) | (change > MIN_LEG_CHANGE * legs.sum((1, 2)))
    )


def _face_one_way(silhouettes: np.ndarray, boxes: np.ndarray, reach: int) -> None:
    """Mirror the way back of somebody who crosses the view and returns: the encoder reads one heading a walk."""
    before, after = _around(boxes[:, 0] + boxes[:, 2], reach)
    speeds = (after - before) / 2 / (boxes[:, 3] - boxes[:, 1])
    against = min(speeds > 0.2, speeds < -0.2, key=np.sum)
    silhouettes[against] = mirrored(silhouettes[against])

"""The walker's mask in each frame of a fixed camera's footage."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

WORKING_ROWS = 360
SCENE_SAMPLES = 12
# A pixel is foreground when it is this many grey levels off, or this many times the frame's noise.
MIN_DIFFERENCE, NOISE_FACTOR = 14, 4
# A shadow leaves the floor's colour and at least this share of its brightness.
SHADOW_DARKEST, SHADOW_TINT = 0.7, 0.08
EDGE_LEVEL = 0.35
MIN_GHOST_AREA = 30


def shrink(frame: np.ndarray) -> np.ndarray:
    """Scale a frame down by a whole factor to at most 360 rows, which is plenty for a 64-row silhouette."""
    factor = math.ceil(len(frame) / WORKING_ROWS)
    return frame if factor == 1 else cv2.resize(frame, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def empty_scene(frames: Iterable[np.ndarray]) -> np.ndarray:
    """Estimate the scene with nobody in it, from frames spread over the footage."""
    samples: list[np.ndarray] = []
    stride = 1
    for index, frame in enumerate(frames):
        if index % stride == 0:
            samples.append(shrink(frame))
        if len(samples) == 2 * SCENE_SAMPLES:
            samples, stride = samples[::2], 2 * stride
    samples.append(shrink(frame))
    scene = _median(samples)
    for sample in samples:
        _erase_ghosts(scene, sample)
    return scene


def walker_mask(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Return the largest thing in a shrunk frame that the empty scene lacks, with its loose parts."""
    changed = _changed(frame, scene)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(changed)
    if count <= 2:
        return changed
    left, top, width, height, area = stats[1:].T
    main = area.argmax()
    # Clothes that match the wall cut a body into parts above one another.
    above_or_below = (left < left[main] + width[main]) & (left + width > left[main])
    gap = np.maximum(top - top[main] - height[main], top[main] - top - height)
    kept = above_or_below & (gap < 0.5 * height[main]) & (area > 0.03 * area[main])
    return np.concatenate([[0], kept * 255]).astype(np.uint8).take(np.asarray(labels, np.int32))


def _median(images: list[np.ndarray]) -> np.ndarray:
    """The median of each pixel by whole-image swaps, many times faster on bytes than `np.median`."""
    ranked = list(images)
    for end in range(len(ranked) - 1, len(ranked) // 2 - 1, -1):
        for index in range(end):
            pair = ranked[index], ranked[index + 1]
            ranked[index : index + 2] = np.minimum(*pair), np.maximum(*pair)
    return ranked[len(ranked) // 2].copy()


def _changed(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    exposure = float(np.median((scene[::8, ::8, 1] + 1.0) / (frame[::8, ::8, 1] + 1.0)))
    frame = cv2.convertScaleAbs(frame, alpha=exposure)
    blue, green, red = cv2.split(cv2.absdiff(frame, scene))
    difference = cv2.medianBlur(cv2.max(cv2.max(blue, green), red), 3)
    threshold = max(MIN_DIFFERENCE, NOISE_FACTOR * float(np.median(difference[::8, ::8])))
    changed = cv2.threshold(difference, threshold, 255, cv2.THRESH_BINARY)[1]
    # Blur and compression smear an edge outward, which would fatten the body: cut it partway up its slope.
    changed[difference < cv2.convertScaleAbs(cv2.dilate(difference, np.ones((5, 5), np.uint8)), alpha=EDGE_LEVEL)] = 0
    where = np.flatnonzero(changed)
    light = (frame.reshape(-1, 3)[where].T + np.float32(4)) / (scene.reshape(-1, 3)[where].T + np.float32(4))
    darkest, brightest = np.minimum.reduce(list(light)), np.maximum.reduce(list(light))
    shadow = (darkest > SHADOW_DARKEST) & (brightest < 1) & (brightest - darkest < SHADOW_TINT)
    # Unless most of the change is of that kind: then it is somebody dressed a little darker than the wall.
    if 2 * shadow.sum() < len(where):
        changed.flat[where[shadow]] = 0
    opened = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return cv2.morphologyEx(opened, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))


def _erase_ghosts(scene: np.ndarray, frame: np.ndarray) -> None:
    """Mend the scene where the median kept a walker who lingered, as one who walks at the camera does.

    The outline of a real object is an edge in the frame; a ghost's is an edge in the scene.
    """
    square = np.ones((3, 3), np.uint8)
    outlines, _ = cv2.findContours(_changed(frame, scene), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edges = [cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square) for image in (scene, frame)]
    for outline in outlines:
        columns, rows = np.asarray(outline, np.int32)[:, 0].T
        in_scene, in_frame = (image[rows, columns].max(axis=1).astype(int) for image in edges)
        if cv2.contourArea(outline) >= MIN_GHOST_AREA and np.mean(in_scene > in_frame) > 0.8:
            region = cv2.drawContours(np.zeros(scene.shape[:2], np.uint8), [outline], -1, (255,), cv2.FILLED)
            ghost = cv2.dilate(region, square, iterations=3) > 0
            scene[ghost] = frame[ghost]

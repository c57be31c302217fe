"""A fixed camera's scene with nobody in it, and how a frame differs from it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

import cv2
import numpy as np

from gaitkeras._support.threads import threaded
from gaitkeras.errors import GaitError

WORKING_PIXELS = 960 * 540
SCENE_SAMPLES = 10
SEGMENT_FRAMES = 150
# A pixel has changed when it is this many times the frame's noise off, and this share of its mean brightness.
NOISE_FACTOR, BRIGHTNESS_SHARE, DIFFERENCE_RANGE = 3, 0.1, (5, 13)
MIN_GHOST_AREA = 30
# A tree or a screen moves all the time too, but is not as slim as a person.
UNSEEN_ASPECT, GLIMPSE_WITHIN = 1.3, 35
# A camera moves if its view shifts by this share of the frame's longer side.
MAX_SHIFT, MIN_CORNERS = 0.002, 15
SQUARE = np.ones((3, 3), np.uint8)


def shrink(frame: np.ndarray) -> np.ndarray:
    """Scale a frame down by a whole factor to at most 960×540, which is plenty for a 64-row silhouette."""
    factor = math.ceil(math.sqrt(frame.shape[0] * frame.shape[1] / WORKING_PIXELS))
    return frame if factor == 1 else cv2.resize(frame, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def empty_scene(frames: Iterable[np.ndarray]) -> np.ndarray:
    """Estimate one scene for all of a short clip, from frames spread over it."""
    samples: list[np.ndarray] = []
    stride = 1
    for index, frame in enumerate(frames):
        if index % stride == 0:
            samples.append(shrink(frame))
        if len(samples) == 2 * SCENE_SAMPLES:
            samples, stride = samples[::2], 2 * stride
    return _scene_of([*samples, shrink(frame)])


def with_scenes(frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each frame, shrunk, with the scene of the seconds around it. Only those seconds are held."""
    shrunk = map(shrink, frames)
    samples: deque[np.ndarray] = deque(maxlen=2 * SCENE_SAMPLES - 1)
    while segment := deque(islice(shrunk, SEGMENT_FRAMES)):
        wanted = math.ceil(SCENE_SAMPLES * len(segment) / SEGMENT_FRAMES) if samples else 2 * SCENE_SAMPLES - 1
        samples.extend(
            segment[at] for at in np.unique(np.linspace(len(segment) - 1, 0, wanted, not samples, dtype=int))
        )
        if _camera_moves(samples):
            raise GaitError("the camera moves: film from a tripod or a shelf, or give masks from a segmenter")
        scene = _scene_of(samples)
        while segment:
            yield segment.popleft(), scene


def exposed_as(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Undo a change of exposure or white balance."""
    if frame.shape != scene.shape:
        raise GaitError("its frames, or those of its bkgrd clip, differ in size")
    stride = max(len(frame) // 24, 1)
    gains = np.median((scene[::stride, ::stride] + 1.0) / (frame[::stride, ::stride] + 1.0), axis=(0, 1))
    return frame if np.abs(gains - 1).max() < 0.005 else cv2.transform(frame, np.diag(gains))


def difference(frame: np.ndarray, scene: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each pixel's difference, and the level over which it is a change."""
    blue, green, red = cv2.split(cv2.absdiff(frame, scene))
    levels = cv2.medianBlur(cv2.max(cv2.max(blue, green), red), 3)
    least = np.clip(BRIGHTNESS_SHARE * scene[::16, ::16].mean(), *DIFFERENCE_RANGE)
    return levels, max(least, NOISE_FACTOR * float(np.median(levels[::8, ::8])))


def outlines_over(levels: np.ndarray, threshold: float) -> Sequence[np.ndarray]:
    changed = cv2.morphologyEx(cv2.threshold(levels, threshold, 255, cv2.THRESH_BINARY)[1], cv2.MORPH_OPEN, SQUARE)
    return cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]


def _scene_of(samples: Sequence[np.ndarray]) -> np.ndarray:
    brightest = max(samples, key=lambda sample: sample[::16, ::16].mean())
    exposed = [exposed_as(sample, brightest) for sample in samples]
    # Somebody who walks at the camera hides the same pixels for most of a clip: only their other samples count.
    steps = list(threaded(_moving, pairwise(exposed))) or [np.zeros(brightest.shape[:2], np.uint8)]
    busy = [np.bitwise_or.reduce(steps[max(min(at - 1, len(steps) - 2), 0) :][:2]) for at in range(len(exposed))]
    unseen = np.bitwise_and.reduce(busy)
    scene = _median(_cancelling(exposed, [mask & ~unseen for mask in busy]))
    for sample, mask in zip(exposed, busy, strict=True):
        _erase_ghosts(scene, cv2.copyTo(scene, mask, sample.copy()))
    _guess_unseen(scene, unseen, exposed)
    return scene


def _moving(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return all that lies within moving edges: the middle of a plain shirt does not change."""
    levels, threshold = difference(before, after)
    brush = np.ones((len(levels) // 5 | 1, len(levels) // 8 | 1), np.uint8)
    changed = cv2.morphologyEx(np.uint8(255) * (levels > 1.2 * threshold), cv2.MORPH_CLOSE, brush)
    for outline in cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(changed, cv2.convexHull(outline), (255,))
    return cv2.dilate(changed, SQUARE, iterations=2)


def _cancelling(images: list[np.ndarray], masks: list[np.ndarray]) -> list[np.ndarray]:
    """Turn masked pixels black and white by turns, so that they cancel out of a median."""
    turn, filled = np.zeros_like(masks[0]), []
    for image, mask in zip(images, masks, strict=True):
        filled.append(cv2.copyTo(cv2.merge([turn] * 3), mask, image.copy()))
        turn ^= mask
    return filled


def _guess_unseen(scene: np.ndarray, unseen: np.ndarray, samples: list[np.ndarray]) -> None:
    """Paint in, from around it, what a walker never uncovers. A glimpse that resembles the guess replaces it."""
    for outline in cv2.findContours(unseen, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if height < max(UNSEEN_ASPECT * width, len(scene) / 12) or width > scene.shape[1] / 3:
            continue
        area = slice(max(top - 6, 0), top + height + 6), slice(max(left - 6, 0), left + width + 6)
        hidden = cv2.dilate(unseen[area], SQUARE)
        guess = cv2.inpaint(scene[area], hidden, 3, cv2.INPAINT_TELEA)
        glimpses = np.stack([sample[area] for sample in samples])
        distances = np.stack([cv2.absdiff(glimpse, guess).max(-1) for glimpse in glimpses])
        nearest = np.take_along_axis(glimpses, distances.argmin(0)[None, ..., None], 0)[0]
        cv2.copyTo(np.where(distances.min(0)[..., None] < GLIMPSE_WITHIN, nearest, guess), hidden, scene[area])


def _median(images: list[np.ndarray]) -> np.ndarray:
    """The median of each pixel by whole-image swaps, many times faster on bytes than `np.median`."""
    ranked = list(images)
    for end in range(len(ranked) - 1, len(ranked) // 2 - 1, -1):
        for index in range(end):
            pair = ranked[index], ranked[index + 1]
            ranked[index : index + 2] = np.minimum(*pair), np.maximum(*pair)
    return ranked[len(ranked) // 2].copy()


def _erase_ghosts(scene: np.ndarray, frame: np.ndarray) -> None:
    """Mend the scene where the median kept a walker who lingered, as one who walks at the camera does.

    The outline of a real object is an edge in the frame; a ghost's is an edge in the scene.
    """
    edges = [cv2.morphologyEx(image, cv2.MORPH_GRADIENT, SQUARE) for image in (scene, frame)]
    for outline in outlines_over(*difference(frame, scene)):
        if cv2.contourArea(outline) < MIN_GHOST_AREA:
            continue
        columns, rows = np.asarray(outline, np.int32)[:, 0].T
        in_scene, in_frame = (image[rows, columns].max(axis=1).astype(int) for image in edges)
        if np.mean(in_scene > in_frame) > 0.8:
            region = cv2.drawContours(np.zeros(scene.shape[:2], np.uint8), [outline], -1, (255,), cv2.FILLED)
            cv2.copyTo(frame, cv2.dilate(region, SQUARE, iterations=3), scene)


def _camera_moves(samples: Sequence[np.ndarray]) -> bool:
    """Tell whether corners all over the view shift together. Those on a walker lie close to one another."""
    greys = [cv2.equalizeHist(cv2.pyrDown(exposed_as(sample, samples[0])[..., 1])) for sample in list(samples)[::3]]
    side, moved = max(greys[0].shape), 0
    for before, after in pairwise(greys):
        corners = cv2.goodFeaturesToTrack(before, 120, 0.02, side / 25)
        if corners is None or len(corners) < MIN_CORNERS:
            continue
        found = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), maxLevel=4)[0]
        motion, agree = cv2.estimateAffinePartial2D(corners, found, ransacReprojThreshold=1.0)
        if motion is None or agree.sum() < MIN_CORNERS:
            continue
        start, end = (points.reshape(-1, 2)[agree.ravel() > 0] for points in (corners, found))
        is_wide = np.ptp(start[:, 0]) > 0.6 * before.shape[1]
        moved += is_wide and np.median(np.linalg.norm(end - start, axis=1)) > MAX_SHIFT * side
    return 2 * moved >= max(1, len(greys) - 1)

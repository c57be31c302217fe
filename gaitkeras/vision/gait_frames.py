"""From a walk's footage to its aligned silhouettes, and which of its frames show a whole walker."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from gaitkeras.datasets.sampling import Sampling, encode_scene, encode_silhouette
from gaitkeras.errors import GaitError
from gaitkeras.vision.foreground import walker_mask
from gaitkeras.vision.scene import empty_scene, shrink
from gaitkeras.vision.silhouettes import (
    SILHOUETTE_SIZE,
    align,
    as_mask,
    at_frame_rate,
    body_of,
    is_aligned,
    looks_like_mask,
)
from gaitkeras.walks import InputKind

# Each call starts again at the first frame, so that a long video is never held in memory.
Footage = Callable[[], Iterator[np.ndarray]]

VOTING_FRAMES = 7
MIN_BODY_ROWS = 8
MIN_HEIGHT_SHARE = 0.1
# A whole walker is nearly as tall, and not much thinner, than in the frames around.
NEIGHBOURS, HEIGHT_KEPT, BULK_KEPT = 10, 0.85, 0.6


@dataclass(frozen=True)
class SampledWalk:
    kind: InputKind
    frames: list[bytes]
    frame_indices: np.ndarray
    silhouettes: np.ndarray


def kind_of(footage: Footage) -> InputKind:
    """Let the first frames that are not blank vote: footage of either kind may open on black."""
    votes = [looks_like_mask(frame) for frame in islice(filter(np.any, footage()), VOTING_FRAMES)]
    return "silhouette" if 2 * sum(votes) >= len(votes) else "rgb"


def measure_masks(footage: Footage) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return one walk's masks aligned, which of them show anybody, and which show a whole walker."""
    silhouettes, shapes = _measure((as_mask(frame) for frame in footage()), raw=False)
    present = shapes[:, 0] >= MIN_BODY_ROWS
    if not present.any():
        raise GaitError("every frame is black")
    return silhouettes, present, whole_frames(shapes, present)


def sample_masks(footage: Footage, rate: float, sampling: Sampling) -> SampledWalk:
    silhouettes, present, whole = measure_masks(footage)
    # Somebody has already judged that these masks show a walker, so a walk of fragments is kept.
    indices = sampling.pick(whole if whole.any() else present)
    frames = [encode_silhouette(silhouettes[index]) for index in indices]
    return SampledWalk(
        "silhouette", frames, indices, silhouettes[present][at_frame_rate(np.arange(present.sum()) / rate)]
    )


def sample_scenes(
    footage: Footage, rate: float, sampling: Sampling, background: Footage | None = None, kind: InputKind = "rgb"
) -> SampledWalk:
    """Find the walker in RGB footage, and sample whole scenes or, if `kind` says so, the silhouettes."""
    scene = empty_scene((background or footage)())
    silhouettes, shapes = _measure((walker_mask(shrink(frame), scene) for frame in footage()), raw=True)
    whole = whole_frames(shapes, shapes[:, 0] >= max(MIN_BODY_ROWS, MIN_HEIGHT_SHARE * len(scene)))
    if not whole.any():
        raise GaitError("no frame shows a whole walker: film head to feet, from a fixed camera")
    indices = sampling.pick(whole)
    if kind == "silhouette":
        frames = {index: encode_silhouette(silhouettes[index]) for index in indices}
    else:
        wanted = enumerate(islice(footage(), indices[-1] + 1))
        frames = {index: encode_scene(frame) for index, frame in wanted if index in indices}
    ticks = at_frame_rate(np.flatnonzero(whole) / rate)
    return SampledWalk(kind, [frames[index] for index in indices], indices, silhouettes[whole][ticks])


def _measure(masks: Iterable[np.ndarray], raw: bool) -> tuple[np.ndarray, np.ndarray]:
    """Align each mask; also give each body's height, its area, and whether it is in full view."""
    silhouettes, shapes = [], []
    for mask in masks:
        if not raw and is_aligned(mask):
            silhouettes.append(mask)
            shapes.append((SILHOUETTE_SIZE, 1, True))
            continue
        body = mask if raw else body_of(mask)
        left, top, width, height = cv2.boundingRect(body)
        inside = left > 0 and top > 0 and left + width < body.shape[1] and top + height < body.shape[0]
        cropped_to_body = not raw and height == len(body)
        silhouettes.append(align(body))
        shapes.append((height, cv2.countNonZero(body), cropped_to_body or (inside and width < height)))
    return np.stack(silhouettes), np.array(shapes, float)


def whole_frames(shapes: np.ndarray, present: np.ndarray) -> np.ndarray:
    """`shapes` has each frame's height, area and whether the body is in full view."""
    heights, areas, in_view = shapes.T
    whole = present & (in_view > 0)
    if whole.any():
        heights, bulks = heights[whole], areas[whole] / heights[whole] ** 2
        around = np.lib.stride_tricks.sliding_window_view(np.pad(heights, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
        whole[whole] = (heights >= HEIGHT_KEPT * np.median(around, axis=1)) & (bulks >= BULK_KEPT * np.median(bulks))
    return whole

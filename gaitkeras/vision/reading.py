"""A clip to its walks, as the encoder reads them. No TensorFlow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from gaitkeras._support.threads import threaded
from gaitkeras.errors import GaitError
from gaitkeras.media.footage import OpenClip, as_bgr
from gaitkeras.media.sources import Clip, Skipped, input_clips
from gaitkeras.vision.foreground import Body, bodies_in_mask, bodies_in_scene
from gaitkeras.vision.gait_frames import Footage, kind_of, measure_masks
from gaitkeras.vision.quality import MIN_WALK_FRAMES, TOO_SHORT, Walking, walking
from gaitkeras.vision.scene import shrink, with_scenes
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE, as_mask, at_frame_rate
from gaitkeras.vision.tracking import PERSON_SHARE, follow

COMPANY_SECONDS = 0.8
GLIMPSE_STEP = 5
EMPTY = "nobody is seen in it: the walker must move, stand out from the scene and fill a tenth of its height"


@dataclass(frozen=True)
class Track:
    """One person's walk in an input: aligned silhouettes at 25 frames a second, and each one's frame there.

    If they were found by tracking, `boxes` has each one's left, top, right and bottom, as shares of the frame.
    `accompanied` says that somebody else was in view, even if their own walk was of no use.
    """

    input: str
    number: int
    silhouettes: np.ndarray
    frames: np.ndarray
    rate: float
    boxes: np.ndarray | None = None
    accompanied: bool = False

    @property
    def seconds(self) -> tuple[float, float]:
        return round(int(self.frames[0]) / self.rate, 2), round(int(self.frames[-1] + 1) / self.rate, 2)


def is_ambiguous(tracks: Sequence[Track]) -> bool:
    """Tell whether one clip's tracks leave it open whose walk the clip is meant to show."""
    return len(tracks) > 1 or any(track.accompanied for track in tracks)


def input_tracks(inputs: Sequence[Path | str]) -> Iterator[Track | Skipped]:
    for clip in input_clips(inputs):
        yield from [clip] if isinstance(clip, Skipped) else read_tracks(clip)


def read_tracks(clip: Clip) -> Iterator[Track | Skipped]:
    """Yield each walk as it ends, and whatever was left out."""
    with OpenClip(clip) as opened:
        try:
            footage = opened.footage(searched=True)
            first = next(footage())
            is_mask = kind_of(footage) == "silhouette"
            is_cropped = is_mask and len(first) == SILHOUETTE_SIZE
            if is_cropped or (is_mask and clip.form != "video" and not _shows_several(opened.glimpses(GLIMPSE_STEP))):
                yield _whole_clip(footage, opened)
            else:
                yield from _tracked(footage, opened, is_mask, shrink(as_bgr(first)).shape[1::-1])
        except GaitError as error:
            yield Skipped(clip.path, str(error), clip.walk)
        yield from opened.damaged.values()


def _whole_clip(footage: Footage, opened: OpenClip) -> Track:
    """Somebody has already judged these masks to be one walk, so even a walk of fragments is kept."""
    silhouettes, present, whole = measure_masks(footage)
    kept = np.flatnonzero(whole if whole.sum() >= min(MIN_WALK_FRAMES, present.sum()) else present)
    kept = kept[at_frame_rate(kept * opened.step / opened.rate)]
    return Track(opened.clip.path, 1, silhouettes[kept], kept * opened.step, opened.rate)


def _tracked(footage: Footage, opened: OpenClip, is_mask: bool, size: tuple[int, int]) -> Iterator[Track]:
    if is_mask:
        bodies = threaded(_masked_bodies, zip(footage()))
    else:
        bodies = threaded(bodies_in_scene, with_scenes(map(as_bgr, footage())))
    rate, number, nearest_miss = opened.rate / opened.step, 0, (1, EMPTY)
    for trail in follow(bodies, rate):
        found = walking(trail, rate, size)
        if isinstance(found, Walking):
            number += 1
            frames, boxes = found.frames * opened.step, found.boxes / np.tile(size, 2)
            accompanied = trail.company > COMPANY_SECONDS * rate
            yield Track(opened.clip.path, number, found.silhouettes, frames, opened.rate, boxes, accompanied)
        else:
            nearest_miss = max(nearest_miss, (len(trail.frames), found))
    if not number:
        is_brief = len(list(islice(footage(), MIN_WALK_FRAMES // 2))) < MIN_WALK_FRAMES // 2
        raise GaitError(TOO_SHORT if is_brief else nearest_miss[1])


def _masked_bodies(frame: np.ndarray) -> list[Body]:
    return bodies_in_mask(np.uint8(255) * (shrink(as_mask(frame)) > 127))


def _shows_several(masks: Iterable[np.ndarray]) -> bool:
    """Tell whether a segmenter's masks often show two people of a size, side by side."""
    pairs = []
    for bodies in map(_masked_bodies, masks):
        boxes = sorted((body.box for body in bodies), key=lambda box: box[1] - box[3])[:2]
        if len(boxes) < 2:
            pairs.append(False)
            continue
        # The pieces of one broken mask lie above one another, and so share few rows.
        shared_rows = min(box[3] for box in boxes) - max(box[1] for box in boxes)
        pairs.append(shared_rows > PERSON_SHARE * (boxes[0][3] - boxes[0][1]))
    return bool(sum(pairs) > 0.25 * len(pairs))

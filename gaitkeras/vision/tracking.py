"""Following each body from frame to frame. When in doubt a trail ends, for it must never mix two people."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from gaitkeras.vision.foreground import Body, Box
from gaitkeras.vision.silhouettes import align

LOST_SECONDS = 0.5
MIN_OVERLAP = 0.15
# A body that covers this share of a trail's expected box has a claim on it.
CLAIM = 0.45
# Smaller than this beside another, a body is a piece of it rather than a second person.
PERSON_SHARE = 0.6
SETTLED_FRAMES = 4
# Two minutes are more than recognition can use.
MAX_TRAIL_FRAMES = 3000


@dataclass
class Trail:
    """One body's sightings. `crowded` says that it is, or turned out to be, more than one person.

    `company` counts the frames in which somebody else of its size was in view.
    """

    crowded: bool = False
    company: int = 0
    frames: list[int] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    areas: list[int] = field(default_factory=list)
    silhouettes: list[np.ndarray] = field(default_factory=list)

    def add(self, frame: int, body: Body) -> None:
        if len(self.frames) == MAX_TRAIL_FRAMES:
            for sightings in (self.frames, self.boxes, self.areas, self.silhouettes):
                del sightings[-2 * SETTLED_FRAMES]
        self.frames.append(frame)
        self.boxes.append(body.box)
        self.areas.append(cv2.countNonZero(body.mask))
        self.silhouettes.append(align(body.mask))

    def expected(self, frame: int) -> np.ndarray:
        recent, span = np.array(self.boxes[-2 * SETTLED_FRAMES :], float), self.frames[-2 * SETTLED_FRAMES :]
        speed = (recent[-1] - recent[0]).reshape(2, 2).mean(0) / max(span[-1] - span[0], 1)
        return np.asarray(np.median(recent + np.tile(speed, 2) * (frame - np.array(span))[:, None], axis=0))


def follow(bodies_by_frame: Iterable[list[Body]], rate: float) -> Iterator[Trail]:
    """Yield each trail as it ends."""
    live: list[Trail] = []
    for frame, bodies in enumerate(bodies_by_frame):
        ended, started = _advance(live, bodies, frame)
        ended |= {index for index, trail in enumerate(live) if frame - trail.frames[-1] > LOST_SECONDS * rate}
        yield from (live[index] for index in sorted(ended))
        live = [trail for index, trail in enumerate(live) if index not in ended] + started
    yield from live


def _advance(live: list[Trail], bodies: list[Body], frame: int) -> tuple[set[int], list[Trail]]:
    """Give each body to its trail. Return the trails that a merge or a split ends, and those that begin."""
    old = np.array([trail.expected(frame) for trail in live]).reshape(-1, 1, 4)
    new = np.array([body.box for body in bodies], float).reshape(1, -1, 4)
    shared = np.maximum(np.minimum(old[..., 2:], new[..., 2:]) - np.maximum(old[..., :2], new[..., :2]), 0).prod(-1)
    old_area, new_area = ((boxes[..., 2:] - boxes[..., :2]).prod(-1) for boxes in (old, new))
    old_height, new_height = (boxes[..., 3] - boxes[..., 1] for boxes in (old, new))
    overlap = shared / (old_area + new_area - shared)
    settled = np.array([len(trail.frames) >= SETTLED_FRAMES for trail in live], bool)[:, None]
    pairs = [pair for pair in zip(*linear_sum_assignment(-overlap), strict=True) if overlap[pair] >= MIN_OVERLAP]
    unmatched = ~np.isin(np.arange(len(live)), [trail for trail, _ in pairs])[:, None]
    newcomer = ~np.isin(np.arange(len(bodies)), [body for _, body in pairs])
    absorbed = unmatched & settled & (shared > CLAIM * old_area) & (old_height > 0.4 * new_height)
    parted = newcomer & (shared > CLAIM * new_area) & (new_height > PERSON_SHARE * old_height)

    ended: set[int] = set()
    crowded = dict.fromkeys(range(len(bodies)), False)
    for trail, body in pairs:
        if absorbed[:, body].any():
            ended |= {trail, *np.flatnonzero(absorbed[:, body]).tolist()}
            crowded[body] = True
        elif parted[trail].any() and new_height[0, body] > PERSON_SHARE * old_height[trail, 0]:
            live[trail].crowded = True
            ended.add(trail)
        else:
            live[trail].add(frame, bodies[body])
            live[trail].company += int((new_height > PERSON_SHARE * new_height[0, body]).sum() > 1)
            del crowded[body]
    started = [Trail(is_crowded) for is_crowded in crowded.values()]
    for fresh, body in zip(started, crowded, strict=True):
        fresh.add(frame, bodies[body])
    return ended, started

"""Which frames of a walk the ViT sees, and how they are encoded. Conversion and prediction share this."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitkeras.media.footage import Footage
from gaitkeras.media.images import as_bgr
from gaitkeras.vision.following import Track
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE, grey_frame
from gaitkeras.walks import FRAME_SIZE

SAMPLING_METHODS = ("gait", "uniform")
JPEG_QUALITY = 95


@dataclass(frozen=True)
class Sampling:
    """`gait` samples among the frames that show a whole walker, and `uniform` among all of the clip's."""

    method: str = "gait"
    frames: int = 6

    def pick(self, track: Track, clip_frames: int) -> list[int]:
        """Return evenly spaced frames of the clip, counted from 0. A short walk repeats some."""
        whole = [seen.frame for seen, is_whole in zip(track.sightings, track.in_walk, strict=True) if is_whole]
        pool = whole if self.method == "gait" else range(clip_frames)
        return [pool[int((number + 0.5) * len(pool) / self.frames)] for number in range(self.frames)]


def encoded_silhouettes(track: Track, indices: list[int]) -> list[bytes]:
    """Enlarge a track's silhouettes in these frames to grey PNGs. A frame without one is black."""
    by_frame = {seen.frame: seen.silhouette for seen in track.sightings}
    black = np.zeros((SILHOUETTE_SIZE, SILHOUETTE_SIZE), np.uint8)
    return [cv2.imencode(".png", grey_frame(by_frame.get(index, black)))[1].tobytes() for index in indices]


def encoded_scenes(footage: Footage, indices: list[int]) -> list[bytes]:
    """Read these frames again, and resize each whole scene to a JPEG. The next frame stands in for a damaged one."""
    encoded: list[bytes] = []
    for frame in footage.frames():
        while frame.index >= indices[len(encoded)]:
            resized = cv2.resize(as_bgr(frame.image), (FRAME_SIZE, FRAME_SIZE), interpolation=cv2.INTER_AREA)
            encoded.append(cv2.imencode(".jpg", resized, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes())
            if len(encoded) == len(indices):
                return encoded
    return encoded

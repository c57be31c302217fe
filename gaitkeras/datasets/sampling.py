"""Which frames of a walk the ViT sees, and how they are stored."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitkeras.vision.silhouettes import enlarge
from gaitkeras.walks import FRAME_SIZE

SAMPLING_METHODS = ("gait", "uniform")
JPEG_QUALITY = 95


@dataclass(frozen=True)
class Sampling:
    """`gait` samples among the frames that show a whole walker; `uniform` among all."""

    method: str = "gait"
    frames: int = 6

    def pick(self, whole: np.ndarray) -> np.ndarray:
        """Return evenly spaced frame indices, given which frames are whole. Short walks repeat frames."""
        pool = np.flatnonzero(whole) if self.method == "gait" else np.arange(len(whole))
        return pool[((np.arange(self.frames) + 0.5) * len(pool) / self.frames).astype(int)]


def encode_silhouette(silhouette: np.ndarray) -> bytes:
    """Enlarge an aligned silhouette and store it as a grey PNG, which decodes to three equal channels."""
    return cv2.imencode(".png", enlarge(silhouette)[..., 0])[1].tobytes()


def encode_scene(bgr: np.ndarray) -> bytes:
    """Resize a whole scene and store it as a JPEG."""
    resized = cv2.resize(bgr, (FRAME_SIZE, FRAME_SIZE), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", resized, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()

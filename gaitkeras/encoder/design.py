"""The encoder's shape, which the Keras network, the ONNX graph and the sampler all follow."""

from dataclasses import dataclass

import numpy as np

from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE

# A window is these frames around its centre, stacked as channels: about one step.
OFFSETS = np.array([-6, -4, -2, -1, 0, 2, 4, 6])
# Only the feet at full stride reach past these columns.
COLUMNS = slice(16, 48)
# The same, flipped about the centre column.
MIRRORED_COLUMNS = slice(48, 16, -1)
WIDTH = COLUMNS.stop - COLUMNS.start
PIXEL_SCALE, PIXEL_OFFSET = 1 / 128, -0.5
ROWS, STRIPS = SILHOUETTE_SIZE // 2, SILHOUETTE_SIZE // 4
STEM_STRIDES, SHAPE_STRIDES = (2, 2), (1, 2)
# A walk is read through a window at every second frame; a long one through this many, evenly spaced.
WINDOW_STRIDE, MAX_WINDOWS = 2, 128
# A walk is mirrored only if it clearly heads the other way. One seen from the front or the back scores near 0.
HEADING_LAG, MIRROR_BELOW = 2, -0.3


@dataclass(frozen=True)
class Design:
    """Branches are networks of one shape that start from different weights. Their vectors are joined."""

    branches: int = 2
    stem: int = 32
    shape: int = 64
    row: int = 192
    strip: int = 320
    vector: int = 64
    nuisances: int = 192

    @property
    def size(self) -> int:
        return self.branches * STRIPS * self.vector


def window_frames(centres: np.ndarray, length: int) -> np.ndarray:
    """Return the frame numbers of each window. A walk's first and last frames stand in for those beyond."""
    return np.asarray(np.clip(centres[:, None] + OFFSETS, 0, length - 1))

"""Masks to the field's aligned 64×64 silhouettes, and those to the ViT's frames."""

import cv2
import numpy as np

from gaitkeras.media.frames import FRAME_RATE
from gaitkeras.walks import FRAME_SIZE

SILHOUETTE_SIZE = 64
CENTRE_COLUMN = 32
# A gap of up to this many seconds is filled from the frames around it. A longer one is closed.
LONGEST_BRIDGE = 0.2
# A blob under this share of the largest is a speck, unless it lies near the body.
SPECK_SHARE = 0.1
# A blob is near within this many times its own size: subtraction often cuts off a head or a foot.
PART_REACH = 2
# The trunk changes slowly and the legs fast, so they are averaged over different spreads of time, in seconds.
STEADYING = ((slice(0, 36), 0.04), (slice(36, 64), 0.02))
# An edge is cut at this grey level, and made this many times as steep, which is about how CASIA-B's are.
EDGE_LEVEL, EDGE_GAIN = 100, 2


def is_aligned(mask: np.ndarray) -> bool:
    """Tell whether a mask has the aligned size and a body that fills its height."""
    return mask.shape == (SILHOUETTE_SIZE, SILHOUETTE_SIZE) and bool(
        np.count_nonzero(mask[:2]) and np.count_nonzero(mask[-2:])
    )


def body_of(mask: np.ndarray) -> np.ndarray:
    """Return the mask as 0/255, without the specks that lie far from the body."""
    solid = cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY)[1]
    x, y, columns, rows = cv2.boundingRect(solid)
    if rows == 0:
        return solid
    occupied = solid[y : y + rows, x : x + columns]
    count, labels, stats, _ = cv2.connectedComponentsWithStats(occupied)
    if count <= 2:
        return solid
    left, top, width, height, area = stats[1:].T
    right, bottom = left + width, top + height
    large = area >= SPECK_SHARE * area.max()
    reach = PART_REACH * np.sqrt(area)
    near = (
        (right >= left[large].min() - reach)
        & (left <= right[large].max() + reach)
        & (bottom >= top[large].min() - reach)
        & (top <= bottom[large].max() + reach)
    )
    occupied[:] = np.concatenate([[0], near * 255])[np.asarray(labels, np.int32)]
    return solid


def align(body: np.ndarray) -> np.ndarray:
    """Crop to the body's rows, scale to 64 high and centre on the column that halves the mass."""
    left, top, width, height = cv2.boundingRect(body)
    if height == 0:
        return np.zeros((SILHOUETTE_SIZE, SILHOUETTE_SIZE), np.uint8)
    body = body[top : top + height, left : left + width]
    mass = cv2.reduce(body, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).cumsum(dtype=np.int64)
    centre = int(np.searchsorted(mass, mass[-1] / 2))
    # Centring before the resize keeps the result independent of where in the image the person stands.
    start = height + centre - int(height * (CENTRE_COLUMN + 0.5) / SILHOUETTE_SIZE)
    square = cv2.copyMakeBorder(body, 0, 0, height, height, cv2.BORDER_CONSTANT | cv2.BORDER_ISOLATED)[
        :, start : start + height
    ]
    return cv2.resize(square, (SILHOUETTE_SIZE, SILHOUETTE_SIZE), interpolation=cv2.INTER_AREA)


def mirrored(silhouettes: np.ndarray) -> np.ndarray:
    """Flip about the centre column, which lies half a pixel right of the image's middle."""
    return np.roll(silhouettes[..., ::-1], 1, -1)


def at_frame_rate(seconds: np.ndarray) -> np.ndarray:
    """Given when each frame was filmed, choose the nearest for each tick. Long gaps are closed, not bridged."""
    times, ticks = _ticks(seconds)
    return np.searchsorted((times[1:] + times[:-1]) / 2, ticks)


def steadied(silhouettes: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Bring a segmenter's silhouettes to 25 a second, with less flicker and the edges that the encoder learnt from.

    To the encoder, softer edges are a feature that everybody shares, which hides what tells them apart.
    """
    times, ticks = _ticks(seconds)
    near = (at_frame_rate(seconds)[:, None] + np.arange(-2, 3)).clip(0, len(times) - 1)
    squares = np.square(times[near] - ticks[:, None])
    walk = np.empty((len(ticks), *silhouettes.shape[1:]), np.uint8)
    for rows, spread in STEADYING:
        weights = np.exp((squares.min(1, keepdims=True) - squares) / (2 * spread**2)).astype(np.float32)
        for tick, (frames, shares) in enumerate(zip(near, weights / weights.sum(1, keepdims=True), strict=True)):
            blend = np.einsum("f,fyx->yx", shares, silhouettes[frames, rows])
            walk[tick, rows] = ((blend - EDGE_LEVEL) * EDGE_GAIN + 128).clip(0, 255)
    return walk


def _ticks(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames' times with the long gaps closed, and the ticks of 25 a second that span them."""
    gaps = np.diff(seconds, prepend=seconds[0])
    times = np.cumsum(np.where(gaps > LONGEST_BRIDGE, 1 / FRAME_RATE, gaps))
    return times, np.arange(round(times[-1] * FRAME_RATE) + 1) / FRAME_RATE


def grey_frame(silhouette: np.ndarray) -> np.ndarray:
    """Return an aligned silhouette at 256×256."""
    return cv2.resize(silhouette, (FRAME_SIZE, FRAME_SIZE), interpolation=cv2.INTER_LINEAR_EXACT)


def enlarge(silhouette: np.ndarray) -> np.ndarray:
    """Return an aligned silhouette as the 256×256×3 frame that the ViT reads."""
    return cv2.cvtColor(grey_frame(silhouette), cv2.COLOR_GRAY2RGB)

"""The mask network: a place in a frame to the person who stands there."""

from itertools import pairwise

import cv2
import numpy as np

from gaitkeras.vision.detection import Box, Detection
from gaitkeras.vision.segmenter.design import CROP_PERSON_ROWS, CROP_SHAPE, MASK_STRIDE, OUTSIDE
from gaitkeras.vision.segmenter.runtime import run_network
from gaitkeras.vision.silhouettes import body_of

# Logits are enlarged this much before they are cut, which leaves a silhouette soft edges.
ENLARGEMENT = 4
# A crop is stretched to span this many grey levels, by this factor at most.
FULL_CONTRAST, MAX_GAIN = 190, 2.5
# Less sure than this, the network has seen nobody.
MIN_CONFIDENCE = 0.2
# It is all but certain of real people, even in a crowd, so a slight doubt counts this many times.
PRESENCE_WEIGHT = 3
# A person is hidden when this share of their body is.
HIDDEN_SHARE = 0.08
# So is one who is found with less confidence than this.
CLEAR_CONFIDENCE = 0.74
# A head is cut off when it passes the top by the first share of the body's height, or is the second share wide there.
CUT_SHARE, CROWN_WIDTH = 0.02, 0.08
COLOUR_BANDS = 6
# The least body, and the least of a band that shows its colour, in the network's own pixels.
MIN_BODY_AREA, MIN_BAND_AREA = 40, 12


def person_at(image: np.ndarray, x: float, y: float, height: float) -> Detection | None:
    """Mask the person who is centred near this place in a BGR image, and is about this tall."""
    crop, region = crop_at(image, x, y, height)
    logits = run_network("masks", _brightened(crop, region, image.shape))
    shares = _sigmoid(logits[..., 0])
    visible, whole = logits[..., 0] > 0, np.maximum(logits[..., 0], logits[..., 1]) > 0
    if visible.sum() < MIN_BODY_AREA:
        return None
    # What only resembles a person gets a vague mask, so the IoU that the network expects of its mask counts too.
    sharpness = np.minimum(shares, visible).sum() / np.maximum(shares, visible).sum()
    confidence = float(_sigmoid(logits[..., 2].mean()) ** PRESENCE_WEIGHT * sharpness)
    if confidence < MIN_CONFIDENCE:
        return None
    mask = body_of(_enlarged(shares))
    # The guess at the whole body is vaguer than the visible mask, so it counts only where it is clearly more.
    unseen = (logits[..., 1] > 0) & (logits[..., 0] < -1)
    left, top, width, rows = cv2.boundingRect(
        mask | body_of(_enlarged(_sigmoid(logits[..., 1]))) if unseen.any() else mask
    )
    scale = (region[3] - region[1]) / len(mask)
    box = tuple((np.array([left, top, left + width, top + rows]) * scale + region[:2] * 2).tolist())
    # Legs that the frame cuts can pass for short ones, so any touch counts. A whole head may graze the top.
    crown = cv2.countNonZero(mask[np.clip(round(-region[1] / scale), 0, len(mask) - 1)]) / rows if box[1] < 0.5 else 0
    is_inside = min(box[0], image.shape[1] - box[2], len(image) - box[3]) >= 0.5
    is_cut_off = not is_inside or crown > CROWN_WIDTH or -box[1] > CUT_SHARE * rows * scale
    is_hidden = not is_cut_off and (unseen.sum() > HIDDEN_SHARE * whole.sum() or confidence < CLEAR_CONFIDENCE)
    colours = _colours(
        crop[::MASK_STRIDE, ::MASK_STRIDE].copy(), logits[..., 0] > 1, top / ENLARGEMENT, rows / ENLARGEMENT
    )
    return Detection(box, mask, region, confidence, is_cut_off, bool(is_hidden), colours)


def crop_at(image: np.ndarray, x: float, y: float, height: float) -> tuple[np.ndarray, Box]:
    """Return the network's input, and the part of the image that it shows."""
    scale = height / CROP_PERSON_ROWS
    rows, columns = CROP_SHAPE
    region = x - scale * columns / 2, y - scale * rows / 2, x + scale * columns / 2, y + scale * rows / 2
    left, top = (max(int(edge) - 2, 0) for edge in region[:2])
    part = image[top : max(int(region[3]) + 3, 0), left : max(int(region[2]) + 3, 0)]
    if not part.size:
        return np.full((rows, columns, 3), OUTSIDE, np.uint8), region
    # Bilinear sampling aliases when it shrinks by much, so whole halvings come first.
    step = 1
    while scale / step > 1.6 and min(part.shape[:2]) > 3:
        part, step = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * step
    start = (np.array(region[:2]) - (left, top) + scale / 2) / step - 0.5
    motion = np.column_stack([np.eye(2) * scale / step, start])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, motion, (columns, rows), None, flags, cv2.BORDER_CONSTANT, (OUTSIDE,) * 3), region


def _brightened(crop: np.ndarray, region: Box, frame_shape: tuple[int, ...]) -> np.ndarray:
    """Stretch the contrast of a dim or hazy crop. What lies outside the frame keeps its grey."""
    scale = len(crop) / (region[3] - region[1])
    left, top, right, bottom = np.maximum((np.array([0, 0, *frame_shape[1::-1]]) - region[:2] * 2) * scale, 0).astype(
        int
    )
    values = np.sort(crop[top:bottom:4, left:right:4], axis=None, kind="stable")
    low, high = values[[len(values) // 100, -1 - len(values) // 100]].tolist() if len(values) else (0, 255)
    gain = min(MAX_GAIN, FULL_CONTRAST / (high - low + 1))
    if gain <= 1:
        return crop
    curve = ((np.arange(256) - (low + high) / 2) * gain + OUTSIDE).clip(0, 255).astype(np.uint8)
    stretched = crop.copy()
    stretched[top:bottom, left:right] = cv2.LUT(crop[top:bottom, left:right], curve)
    return stretched


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def _enlarged(shares: np.ndarray) -> np.ndarray:
    # The network learnt what share of each pixel the body covers, so shares are what is interpolated.
    large = cv2.resize(cv2.convertScaleAbs(shares, alpha=255), None, fx=ENLARGEMENT, fy=ENLARGEMENT)
    return cv2.threshold(large, 127, 255, cv2.THRESH_BINARY)[1]


def _colours(crop: np.ndarray, body: np.ndarray, top: float, rows: float) -> np.ndarray:
    edges = np.linspace(top, top + rows, COLOUR_BANDS + 1).astype(int)
    bands = [(crop[first:last], body[first:last].view(np.uint8)) for first, last in pairwise(edges)]
    return np.array(
        [cv2.mean(*band)[:3] if np.count_nonzero(band[1]) > MIN_BAND_AREA else [np.nan] * 3 for band in bands]
    )

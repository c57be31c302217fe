"""What the legs do in a series of aligned silhouettes: whether they walk, how fast, and which way."""

import numpy as np

from gaitkeras.vision.silhouettes import mirrored

# The rows from the knees down, and those of the feet.
LEGS = slice(44, 64)
FEET = slice(58, 64)
# Legs are compared with themselves this many seconds earlier and later.
MOMENTS = (0.12, 0.25, 0.4)
# In one of those comparisons, this share of a walker's legs moves. Seen from the front, it is not much more.
MIN_LEG_CHANGE = 0.03
# The heading is averaged over this many seconds, which is a stride.
HEADING_SECONDS = 1.1
# Feet that drift this clearly show which way somebody crosses the view.
CLEAR_DRIFT = 0.06
# A rhythm is clear if the silhouettes repeat with this correlation.
CLEAR_RHYTHM = 0.45
# The rhythm is measured on this many frames at most.
RHYTHM_FRAMES = 300
# Seen from a slant, and from the side, the legs' spread about their middle varies by more than this many columns.
SLANT_OPENING, SIDE_OPENING = 2.7, 3.6
# People take a stride in about a second. Outside this many frames a stride, a clip is not at 25 or 30 a second.
PLAUSIBLE_STRIDE = (17, 44)


def stepping(silhouettes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Tell in which frames the legs move. The box says nothing of that, since the camera may move too."""
    # Each row of 64 pixels is one number.
    legs = np.packbits(silhouettes[:, LEGS] > 127, axis=2).view(">u8")[..., 0].astype(np.uint64)
    # The outline of somebody who stands still trembles by a pixel, so only what leaves that margin has moved.
    wider = np.pad(legs | legs << 1 | legs >> 1, ((0, 0), (1, 1)))
    beyond = ~(wider[:, :-2] | wider[:, 1:-1] | wider[:, 2:])
    moments = np.array(MOMENTS)[:, None]
    others = np.searchsorted(times, np.array([times - moments, times + moments])).clip(0, len(times) - 1)
    before, after = np.bitwise_count(legs & beyond[others] | legs[others] & beyond).sum(3).max(1)
    # Somebody who is about to set off has not moved yet. The frames at a track's two ends take the verdict of the
    # nearest frame that can look a whole moment that way.
    first = np.searchsorted(times, times[0] + MOMENTS[-1]).clip(max=len(times) - 1)
    last = np.searchsorted(times, times[-1] - MOMENTS[-1])
    before[:first], after[last:] = before[first], after[last]
    change = np.minimum(before, after) / (np.bitwise_count(legs).sum(1) + 1)
    # Without a cap, one wide step would outvote the still frames beside it.
    return np.asarray(_smoothed(change.clip(max=2 * MIN_LEG_CHANGE), times, MOMENTS[-1]) > MIN_LEG_CHANGE)


def stride_frames(silhouettes: np.ndarray) -> int | None:
    """Return how many frames a stride of two steps takes, or None if there is no clear rhythm."""
    legs = _legs(silhouettes)
    likeness = _likeness(legs[:, ::2, 10:54:2].reshape(len(legs), -1))
    lags = np.arange(2, len(likeness) - 1)
    peaks = lags[(likeness[lags] > likeness[lags - 1]) & (likeness[lags] >= likeness[lags + 1])]
    if not len(peaks) or likeness[peaks].max() < CLEAR_RHYTHM:
        return None
    # Every multiple of the period is a peak too, so the first that stands out counts.
    rises = likeness[peaks] - np.minimum.accumulate(likeness)[peaks]
    period = int(peaks[rises >= 0.6 * rises.max()][0])
    # From the front the rhythm is faint, and two strides can be more alike than one.
    if period > PLAUSIBLE_STRIDE[1] and likeness[period // 2] > 0:
        period //= 2
    # From the side both steps look alike, so the period is one step, in which the legs open wide just once.
    spread = _spread(legs)
    opening, halfway = _opening(spread), _likeness(spread[:, None])[period // 2]
    # From a slant either may hold, so the reading that gives an ordinary stride is favoured.
    if period < PLAUSIBLE_STRIDE[0]:
        is_step = opening > SLANT_OPENING and (halfway < -0.35 or period > 10)
    else:
        is_step = opening > SIDE_OPENING and halfway < -0.65
    return 2 * period if is_step else period


def leg_opening(silhouettes: np.ndarray) -> float:
    """Return by how many columns the legs' spread varies: about 0.4 from the front, and 6 from the side."""
    return _opening(_spread(_legs(silhouettes)))


def _legs(silhouettes: np.ndarray) -> np.ndarray:
    return silhouettes[:RHYTHM_FRAMES, LEGS].astype(np.float32) / 255


def _spread(legs: np.ndarray) -> np.ndarray:
    columns, mass = np.arange(legs.shape[2], dtype=np.float32), legs.sum(2) + 0.1
    return np.asarray(np.sqrt(np.abs(legs @ columns**2 / mass - (legs @ columns / mass) ** 2))[:, 4:].mean(1))


def _opening(spread: np.ndarray) -> float:
    return float(np.ptp(np.percentile(spread, (10, 90))))


def _likeness(series: np.ndarray) -> np.ndarray:
    """Return the autocorrelation of a row of values for each frame, up to two thirds of the length."""
    centred, frames = series - series.mean(0), np.arange(len(series))
    lags = np.abs(frames[:, None] - frames).ravel()
    # BLAS would leave threads spinning on the cores that embed the earlier walks.
    products = np.einsum("af,bf->ab", centred, centred)
    means = (np.bincount(lags, products.ravel()) / np.bincount(lags))[: 2 * len(series) // 3 + 1]
    return np.asarray(means / (means[0] + 1e-6))


def facing_one_way(silhouettes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Mirror the way back of somebody who crosses the view and returns: the encoder reads one heading a walk."""
    if len(times) < 2:
        return silhouettes
    drift = _drift(silhouettes, times)
    against = min(drift > CLEAR_DRIFT, drift < -CLEAR_DRIFT, key=np.sum)
    if not against.any() or against.sum() * np.median(np.diff(times)) < HEADING_SECONDS:
        return silhouettes
    return np.where((drift * drift[against][0] > 0)[:, None, None], mirrored(silhouettes), silhouettes)


def _drift(silhouettes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Measure how the feet slide sideways: a planted foot moves backward under a centred body."""
    feet = silhouettes[:, FEET].astype(np.float32)
    # That foot covers about 48 of the 64 columns in a second.
    shift = max(round(48 * float(np.median(np.diff(times)))), 1)
    right, left = ((np.roll(feet[:-1], way * shift, 2) * feet[1:]).sum((1, 2)) for way in (1, -1))
    return _smoothed(np.append((right - left) / (right + left + 1), 0), times, HEADING_SECONDS)


def _smoothed(values: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    first, last = np.searchsorted(times, times - seconds / 2), np.searchsorted(times, times + seconds / 2, "right")
    totals = np.concatenate([[0], np.cumsum(values)])
    return np.asarray((totals[last] - totals[first]) / (last - first))

"""Which of a track's sightings show one whole person walking, and why a track has no usable walk."""

from collections.abc import Sequence

import numpy as np

from gaitkeras.media.frames import FRAME_RATE
from gaitkeras.vision.silhouettes import LONGEST_BRIDGE
from gaitkeras.vision.strides import stepping
from gaitkeras.vision.tracking import Sighting

# Recognition needs this many frames at 25 a second, which is most of a stride.
MIN_WALK_FRAMES = 20
# With fewer frames a second than this, a step falls between two frames.
MIN_FPS = 6
# A whole walker is compared with this many sightings on either side.
NEIGHBOURS = 10
# They have at least this share of their height there, and this share of their usual bulk.
HEIGHT_KEPT, BULK_KEPT = 0.85, 0.6
# The rows of an aligned silhouette's head and chest, and the most columns that one person's fill.
HEAD, MAX_HEAD = slice(1, 6), 17
CHEST, MAX_CHEST = slice(12, 22), 30
# Only in mid-stride does a person fill this many columns.
MAX_WIDTH = 46
# The rows of an aligned person cross their outline under this many times in all.
MAX_CROSSINGS = 400
# No person fills this share of their own box.
MAX_FILL = 0.9

NOBODY = "nobody is seen in it: a walker must be 64 pixels tall, and a twelfth of the frame's height"
BLANK = "every frame is blank, all black or all white: check the program that made the masks"
SINGLE = "it is a single image, not a walk: give a video, or a folder of one walk's frames"
TOO_SHORT = f"the walk is too short: film at least {MIN_WALK_FRAMES / FRAME_RATE} seconds of it"
TOO_SLOW = f"it has under {MIN_FPS} frames a second, which miss the steps: film at 15 or more"
CUT_OFF = "the walker is not seen whole for long enough: film head to feet, clear of the frame's edges"
HIDDEN = "the walker is mostly hidden by other people or things: film them in the clear"
STILL = "nobody walks in it, for the legs do not move: film a few strides"
NOISE = "its masks are noise, with no one body in them: check the program that made them"
BLOCK = "its masks are solid boxes, not bodies: give a segmenter's masks, or the video"
TOO_WIDE = "its bodies are too wide for one person: give masks of one walker that were not stretched to a square"


def whole(sightings: Sequence[Sighting]) -> np.ndarray:
    """Tell which sightings show all of the person: in the clear, and not shorter or thinner than around them."""
    flags = np.array([not (seen.is_cut_off or seen.is_hidden) for seen in sightings])
    if flags.any():
        heights, bulks = np.array([(seen.rows, seen.bulk) for seen in sightings])[flags].T
        around = np.lib.stride_tricks.sliding_window_view(np.pad(heights, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
        flags[flags] = (heights >= HEIGHT_KEPT * np.median(around, axis=1)) & (bulks >= BULK_KEPT * np.median(bulks))
    return flags


def misshapen(silhouettes: np.ndarray) -> str | None:
    """Say why most of these aligned silhouettes are no person's."""
    solid = silhouettes[:: -(-len(silhouettes) // 50)] > 127
    if np.median((solid[..., 1:] ^ solid[..., :-1]).sum((1, 2))) > MAX_CROSSINGS:
        return NOISE
    if np.median(solid.sum((1, 2)) / (solid.any(1).sum(1) * solid.any(2).sum(1) + 1)) > MAX_FILL:
        return BLOCK
    is_square = np.median(solid.any(1).sum(1)) > MAX_WIDTH
    return TOO_WIDE if is_square or _one_person(solid).mean() < 0.3 else None


def usable(
    sightings: Sequence[Sighting], silhouettes: np.ndarray, times: np.ndarray, least_frames: int
) -> tuple[np.ndarray, str | None]:
    """Choose the sightings that make the walk. If they come to under `least_frames`, also say what took the rest."""
    gaps = np.diff(times)
    if len(gaps) and np.mean(gaps > 1 / MIN_FPS + 0.005) > 0.9:
        return np.zeros(len(times), bool), TOO_SLOW
    # A camera may slow down while it thinks the scene idle: only what it filmed at speed is a walk.
    before, after = np.append(np.inf, gaps), np.append(gaps, np.inf)
    is_dense = np.minimum(before, after) <= 1 / MIN_FPS + 0.005
    seconds = np.where(after > LONGEST_BRIDGE, np.minimum(before, 1 / FRAME_RATE), after)
    kept = np.ones(len(times), bool)
    for flags, cause in (
        (kept.copy(), TOO_SHORT),
        (is_dense, TOO_SLOW),
        (np.array([not seen.is_cut_off for seen in sightings]), CUT_OFF),
        (np.array([not seen.is_hidden for seen in sightings]) & _one_person(silhouettes > 127), HIDDEN),
        (whole(sightings), CUT_OFF),
        (stepping(silhouettes, times), STILL),
    ):
        kept &= flags
        if round(seconds[kept].sum() * FRAME_RATE) < least_frames:
            return kept, cause
    return kept, None


def _one_person(solid: np.ndarray) -> np.ndarray:
    def reach(rows: slice) -> np.ndarray:
        """Count from the first column that these rows fill to the last."""
        columns = solid[:, rows].mean(1) > 0.4
        return np.asarray((columns.shape[1] - columns[:, ::-1].argmax(1) - columns.argmax(1)) * columns.any(1))

    return np.asarray((reach(HEAD) <= MAX_HEAD) & (reach(CHEST) <= MAX_CHEST))

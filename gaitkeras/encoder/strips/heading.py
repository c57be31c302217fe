"""Which way a walk heads. Training on one direction and mirroring the other is more accurate than learning both.

The cue is motion, which no clothes or camera changes: a planted foot slides backward under a centred body.
"""

from collections.abc import Iterable

import numpy as np

from gaitkeras.encoder.strips.design import COLUMNS, HEADING_LAG, WIDTH

# Drifts of up to this many columns are measured.
SHIFTS = 6
# The ridge of the regression that weighs them, as a share of their total power.
RIDGE = 0.003
# For each shift, this has +1 where a column is that far right of another, and -1 where it is that far left.
_DRIFTS = np.stack([np.eye(WIDTH, k=shift) - np.eye(WIDTH, k=-shift) for shift in range(1, SHIFTS + 1)])


def motion(walk: np.ndarray) -> np.ndarray:
    """Return, for each row, how much each column resembles each other column a moment later: (64, 32, 32)."""
    rows = walk[..., COLUMNS].astype(np.float32).transpose(1, 0, 2) / 255
    later = rows[:, np.minimum(np.arange(len(walk)) + HEADING_LAG, len(walk) - 1)]
    return np.asarray(rows.transpose(0, 2, 1) @ later / len(walk))


def heading_template(walks: Iterable[np.ndarray]) -> np.ndarray:
    """Return weights for `motion` that score these walks near 1, and their mirror images near -1.

    If the walks go both ways, every score is near 0, and the network has learnt both.
    """
    drifts = np.stack([np.tensordot(motion(walk), _DRIFTS, ([1, 2], [1, 2])).ravel() for walk in walks])
    products = drifts.T @ drifts / len(drifts)
    ridge = (RIDGE * np.trace(products) + 1e-9) * np.eye(len(products))
    return np.tensordot(np.linalg.solve(products + ridge, drifts.mean(0)).reshape(-1, SHIFTS), _DRIFTS, 1)

"""The score that a walk must reach to be named.

A new camera raises every score, strangers' too, so no fixed number will do. But a walk is at most one enrolled
person's: its scores with all the others show what a stranger gets here. docs/recognition.md has the method.
"""

import math

import numpy as np

from gaitkeras.errors import GaitError

# The share of strangers that may be named, unless the user chooses another.
FALSE_ACCEPT_RATE = 0.01

# The constants below are in atanh(score). They were measured on training subjects, under CASIA-B's camera and two
# simulated ones, with encoders that had not trained on those subjects.

# The level is a stranger's mean score with the enrolled people. This is its prior mean.
LEVEL = 0.4
# The standard deviation of the level from one camera to another.
LEVEL_SPREAD = 0.25
# The lowest level that is believed, however low the gallery's scores are.
LEAST_LEVEL = 0.2
# The spread is the standard deviation of a stranger's scores. This is its prior value at a level of 0.
SPREAD = 0.11
# How much the prior spread grows with each unit of level.
SPREAD_GROWTH = 0.06
# The prior spread counts for as much as the scores of this many enrolled people.
SPREAD_WEIGHT = 20
# The number of people that the encoder had trained on when the prior was measured.
CALIBRATION_PEOPLE = 62
# The mean lead of a stranger's best score over their second best, in spreads.
LEAD = 0.55
# The lead shrinks with the number of enrolled people, raised to this power.
LEAD_SHRINKAGE = 0.07
# The largest gallery at which the shrinkage was measured. It is not extrapolated.
LARGEST_MEASURED = 25


def checked_rate(false_accept_rate: float) -> float:
    if not 0 < false_accept_rate < 1:
        raise GaitError(f"a false-accept rate cannot be {false_accept_rate}: give a share, such as 0.01 for 1%")
    return false_accept_rate


def threshold(others: np.ndarray, false_accept_rate: float, trained_on: int = CALIBRATION_PEOPLE) -> float:
    """Return the score that a walk's best candidate must reach.

    `others` are the walk's scores with every other enrolled person, and `trained_on` is the number of people that the
    encoder trained on.
    """
    scores, count = np.arctanh(np.clip(others, -0.999, 0.999, dtype=float)), len(others)
    seen = scores.mean() if count else LEVEL
    # An encoder that has seen few people has few ways to tell strangers apart.
    coarseness = max(1.0, CALIBRATION_PEOPLE / trained_on) ** 0.25
    expected = (SPREAD + SPREAD_GROWTH * max(seen, 0)) * coarseness
    freedom = SPREAD_WEIGHT + max(count - 1, 0)
    variance = (SPREAD_WEIGHT * expected**2 + ((scores - seen) ** 2).sum()) / freedom
    doubt = 1 / (1 / LEVEL_SPREAD**2 + count / variance)
    level = doubt * (LEVEL / LEVEL_SPREAD**2 + count * seen / variance)
    # Look-alikes come in groups, so the runner-up shows how high this walk's chance scores go.
    bar = scores.max(initial=max(level, LEAST_LEVEL))
    # Their scores have an exponential tail, and so has the best one's lead, however many people are enrolled.
    lead = LEAD * min(count + 1, LARGEST_MEASURED) ** -LEAD_SHRINKAGE * math.sqrt(variance + doubt)
    return math.tanh(bar - lead * math.log(false_accept_rate))

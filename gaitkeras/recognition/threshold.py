"""The score that a walk must reach to be named.

A new camera raises every score, strangers' too, so no fixed number will do. But a walk is at most one enrolled
person's: its scores with all the others show what a stranger gets here. docs/recognition.md has the method.
"""

import math

import numpy as np

from gaitkeras.errors import GaitError

FALSE_ACCEPT_RATE = 0.01
# In atanh(score), from training subjects under CASIA-B's camera and two simulated ones, by models that held them out.
LEVEL, LEVEL_SPREAD, LEAST_LEVEL = 0.4, 0.25, 0.2
SPREAD, SPREAD_GROWTH = 0.11, 0.06
# The calibration counts as this many other people.
SPREAD_WEIGHT = 20
CALIBRATION_PEOPLE = 62
# A stranger's mean lead over the runner-up, in spreads. It shrinks as the gallery grows, as far as that was measured.
LEAD, LEAD_SHRINKAGE, LARGEST_MEASURED = 0.55, 0.07, 25


def checked_rate(false_accept_rate: float) -> float:
    if not 0 < false_accept_rate < 1:
        raise GaitError(f"a false-accept rate cannot be {false_accept_rate}: give a share, such as 0.01 for 1%")
    return false_accept_rate


def threshold(others: np.ndarray, false_accept_rate: float, trained_on: int = CALIBRATION_PEOPLE) -> float:
    """`others` are a walk's scores with each enrolled person but the best; `trained_on` counts the encoder's people."""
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

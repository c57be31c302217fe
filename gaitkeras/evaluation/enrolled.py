"""Scoring walks against enrolled people, with the cues that tell how high a stranger's best score would be."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

# Two walks of one person that score this much are at one view, and count fully in each other's template.
SAME_VIEW = 0.6
# Below that score, their weight falls with this power.
WEIGHT_POWER = 4
# This many of a walk's nearest people are scored by their templates, and the others by their nearest walk.
RESCORED = 50
# At most this many people stand for the whole gallery, when one person is compared with everybody else.
SAMPLED = 200
# The number of embeddings that a search converts to float32 at once, so that they stay in the core's cache.
SEARCHED_AT_ONCE = 50
# A walk's mean score with strangers is usually under this. A distorting camera raises it.
USUAL_LEVEL = 0.25
# Galleries of more people than this were not seen in calibration.
MOST_CALIBRATED = 25
# This many of the first traits are directions in which cameras differ. The others are those in which people do.
MARKS = 4
# The cues, of which all but the first two are 0 if only one person is enrolled. Scores in them are in atanh(score).
CUES = (
    "constant",
    # How much of the score lies in the directions in which cameras differ.
    "shared_mark",
    # One over the square root of the number of people. The other cues say less when they are few.
    "fewness",
    # The second candidate's score. A walk is at most one person's, and look-alikes come in groups.
    "runner_up",
    "runner_up_of_few",
    # How far the walk and the best candidate reach into the directions in which people differ.
    "reach",
    "reach_of_few",
    # How far the walk's mean score with everybody but the best candidate is above the usual level.
    "high_level",
    # How much less the best candidate resembles the other enrolled people than they do each other. Somebody who
    # alone was enrolled with another camera is odd, and attracts every stranger that it films.
    "oddness",
)


@dataclass(frozen=True)
class Comparison:
    """Each probe's score with each person, (probes, people), and its value of each of `CUES`."""

    scores: np.ndarray
    cues: np.ndarray


class Enrolled:
    """People's unit embeddings, in float16 or float32. `starts` has the row at which each person's walks start.

    `traits` has a column for each direction in which cameras or people differ, and may have none.
    """

    def __init__(self, vectors: np.ndarray, starts: np.ndarray, traits: np.ndarray) -> None:
        self._vectors, self._starts, self._traits = vectors, starts, traits.astype(np.float32, copy=False)
        self._ends = np.append(starts[1:], len(vectors))
        self._blends: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._starts)

    def compare(self, probes: np.ndarray) -> Comparison:
        """Score each person by their best template. A template is the mean of a walk and their others at its view."""
        parts = (self._vectors[at : at + SEARCHED_AT_ONCE] for at in range(0, len(self._vectors), SEARCHED_AT_ONCE))
        by_walk = np.concatenate([_in_float32(part) @ probes.T for part in parts])
        scores = np.maximum.reduceat(by_walk, self._starts)
        for person in np.unique(np.argsort(-scores, 0)[:RESCORED]):
            scores[person] = (self._blend(person) @ by_walk[self._rows(person)]).max(0)
        scores = scores.T.clip(-1, 1)
        return Comparison(scores, self._cues(probes, scores))

    def _cues(self, probes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        chosen, places = np.unique(scores.argmax(1), return_inverse=True)
        means = np.stack([self._mean(person) for person in chosen])
        along = np.stack([probes @ self._traits, (means @ self._traits)[places]])
        found = {"constant": 1, "shared_mark": along[..., :MARKS].prod(0).sum(1).clip(0)}
        if len(self) > 1:
            others, fewness = np.sort(stretched(scores))[:, :-1], min(len(self), MOST_CALIBRATED) ** -0.5
            reach = np.linalg.norm(along[..., MARKS:], axis=2).mean(0)
            found |= {
                "fewness": fewness,
                "runner_up": others[:, -1],
                "runner_up_of_few": others[:, -1] * fewness,
                "reach": reach,
                "reach_of_few": reach * fewness,
                "high_level": (others.mean(1) - USUAL_LEVEL).clip(0),
                "oddness": (-self._standing(chosen, means)[places]).clip(0),
            }
        return np.column_stack([np.broadcast_to(found.get(name, 0), len(probes)) for name in CUES])

    def _standing(self, people: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Return these people's mean scores with everybody else, less the mean score of any two people."""
        sampled, total = self._sample
        is_sampled, count = np.isin(people, sampled), len(sampled)
        own = (means @ total - is_sampled) / (count - is_sampled)
        return np.asarray(stretched(own) - stretched((total @ total - count) / (count * (count - 1))))

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        """Some or all of the people, and the sum of their means."""
        people = np.linspace(0, len(self) - 1, min(len(self), SAMPLED)).round().astype(int)
        return people, np.sum([self._mean(person) for person in people], 0)

    def _mean(self, person: int) -> np.ndarray:
        total = _in_float32(self._vectors[self._rows(person)]).sum(0)
        return np.asarray(total / (np.linalg.norm(total) + 1e-9))

    def _blend(self, person: int) -> np.ndarray:
        """Return the matrix that turns the scores of a person's walks into those of their unit templates."""
        if person not in self._blends:
            walks = _in_float32(self._vectors[self._rows(person)])
            alike = walks @ walks.T
            weights = (alike / SAME_VIEW).clip(0, 1) ** WEIGHT_POWER
            self._blends[person] = weights / np.sqrt((weights @ alike * weights).sum(1, keepdims=True) + 1e-12)
        return self._blends[person]

    def _rows(self, person: int) -> slice:
        return slice(self._starts[person], self._ends[person])


def stretched(scores: np.ndarray) -> np.ndarray:
    """Return atanh(score), in which strangers' scores spread about equally at every level."""
    return np.asarray(np.arctanh(np.clip(scores, -0.999, 0.999, dtype=float)))


def _in_float32(vectors: np.ndarray) -> np.ndarray:
    """OpenCV converts float16 to float32 ten times as fast as numpy does."""
    return vectors if vectors.dtype == np.float32 else cv2.multiply(vectors, np.ones(1), dtype=cv2.CV_32F)

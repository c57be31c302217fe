"""Naming a walk: the nearest enrolled person, or nobody."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gaitkeras.encoder.embedder import Embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.errors import GaitError
from gaitkeras.recognition.gallery import Gallery
from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE, checked_rate, threshold
from gaitkeras.vision.reading import Track

CANDIDATES = 5
SEARCHED_AT_ONCE = 100


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float


@dataclass(frozen=True)
class Match:
    """`name` is None for a stranger. `seconds` says when the track starts and ends."""

    input: str
    track: int
    name: str | None
    score: float
    candidates: list[Candidate]
    threshold: float
    seconds: tuple[float, float]


class Recogniser:
    """A gallery as it was when opened, ready for many searches."""

    def __init__(
        self, gallery: Path | str, model: Path | str | None = None, false_accept_rate: float = FALSE_ACCEPT_RATE
    ) -> None:
        self.false_accept_rate = checked_rate(false_accept_rate)
        self.encoder = StoredEncoder.load(model)
        self.embed = Embedder(self.encoder)
        found = Gallery(gallery).vectors(self.encoder.fingerprint, self.encoder.design.size, self.embed)
        self.names, self._starts, self._vectors = found
        if not self.names:
            raise GaitError(f"the gallery {gallery} is empty: `gaitkeras enroll` somebody")

    def search(self, vector: np.ndarray) -> tuple[list[Candidate], float]:
        """Return the best people, each scored by their nearest walk, and the score that the first must reach."""
        # Widened a few at a time, in the core's cache. OpenCV does that ten times as fast as numpy.
        parts = (
            self._vectors[start : start + SEARCHED_AT_ONCE] for start in range(0, len(self._vectors), SEARCHED_AT_ONCE)
        )
        by_walk = np.concatenate([cv2.multiply(part, np.ones(1), dtype=cv2.CV_32F) @ vector for part in parts])
        scores = np.maximum.reduceat(by_walk, self._starts).clip(-1, 1)
        order = np.argsort(-scores, kind="stable")
        needed = threshold(scores[order[1:]], self.false_accept_rate, self.encoder.people)
        return [Candidate(self.names[at], round(float(scores[at]), 4)) for at in order[:CANDIDATES]], round(needed, 4)

    def match(self, track: Track) -> Match:
        candidates, needed = self.search(self.embed(track.silhouettes))
        best = candidates[0]
        name = best.name if best.score >= needed else None
        return Match(track.input, track.number, name, best.score, candidates, needed, track.seconds)

"""Naming a walk: the nearest enrolled person, or nobody."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.errors import GaitError
from gaitkeras.recognition.gallery import Gallery
from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE, checked_rate, threshold
from gaitkeras.vision.reading import Track

# The number of people that a match lists.
CANDIDATES = 5
# The number of embeddings that a search converts to float32 at once, so that they stay in the core's cache.
SEARCHED_AT_ONCE = 100


@dataclass(frozen=True)
class Candidate:
    """An enrolled person whom a walk resembles.

    Attributes:
        name: The person's name in the gallery.
        score: The dot product of the walk's embedding with that of the person's nearest walk.
    """

    name: str
    score: float


@dataclass(frozen=True)
class Match:
    """The answer for one track.

    Attributes:
        input: The path of the file or folder that shows the walk.
        track: The track's number within that input, from 1.
        name: The best candidate's name, or None if their score is below the threshold.
        score: The best candidate's score.
        candidates: Up to five people, the best first.
        threshold: The score that this walk had to reach to be named.
        seconds: When the track starts and ends in its input.
    """

    input: str
    track: int
    name: str | None
    score: float
    candidates: list[Candidate]
    threshold: float
    seconds: tuple[float, float]


class Recogniser:
    """A gallery as it was when opened, ready for many searches.

    Args:
        gallery: The file of enrolled people.
        model: An encoder's folder. The default is the packaged encoder.
        false_accept_rate: The share of strangers that may be given a name.

    Raises:
        GaitError: The gallery is absent, damaged or empty, or the model or the rate cannot be used.

    Example:
        >>> recogniser = gaitkeras.Recogniser("people.db")
        >>> candidates, threshold = recogniser.search(gaitkeras.embed("hall.mp4")[0].vector)
    """

    def __init__(
        self, gallery: Path | str, model: Path | str | None = None, false_accept_rate: float = FALSE_ACCEPT_RATE
    ) -> None:
        self.false_accept_rate = checked_rate(false_accept_rate)
        self.embed = load_embedder(model)
        found = Gallery(gallery).vectors(self.embed.fingerprint, self.embed.size, self.embed)
        self.names, self._starts, self._vectors = found
        if not self.names:
            raise GaitError(f"the gallery {gallery} is empty: `gaitkeras enroll` somebody")

    def search(self, vector: np.ndarray) -> tuple[list[Candidate], float]:
        """Score every enrolled person by their nearest walk.

        Args:
            vector: A walk's embedding, from the encoder that this recogniser was opened with.

        Returns:
            Up to five candidates, the best first, and the score that the first must reach to be named.
        """
        # OpenCV converts float16 to float32 ten times as fast as numpy does.
        parts = (
            self._vectors[start : start + SEARCHED_AT_ONCE] for start in range(0, len(self._vectors), SEARCHED_AT_ONCE)
        )
        by_walk = np.concatenate([cv2.multiply(part, np.ones(1), dtype=cv2.CV_32F) @ vector for part in parts])
        scores = np.maximum.reduceat(by_walk, self._starts).clip(-1, 1)
        order = np.argsort(-scores, kind="stable")
        needed = threshold(scores[order[1:]], self.false_accept_rate, self.embed.calibration.people)
        return [Candidate(self.names[at], round(float(scores[at]), 4)) for at in order[:CANDIDATES]], round(needed, 4)

    def match(self, track: Track) -> Match:
        """Embed a track and search for it."""
        candidates, needed = self.search(self.embed(track.silhouettes))
        best = candidates[0]
        name = best.name if best.score >= needed else None
        return Match(track.input, track.number, name, best.score, candidates, needed, track.seconds)

"""Naming a walk: the nearest enrolled person, or nobody."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.calibration import Calibration
from gaitkeras.evaluation.enrolled import Comparison, Enrolled
from gaitkeras.recognition.gallery import Gallery
from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE, checked_rate
from gaitkeras.vision.reading import Track

# The number of people that a match lists.
CANDIDATES = 5


@dataclass(frozen=True)
class Candidate:
    """An enrolled person whom a walk resembles.

    Attributes:
        name: The person's name in the gallery.
        score: The dot product of the walk's embedding with the mean of the person's walks at their nearest view.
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
        confidence: The share of strangers whose best score would be lower, from 0 to 0.999. It is not the chance that
            the name is right, which also depends on how many of the people who pass are enrolled.
    """

    input: str
    track: int
    name: str | None
    score: float
    candidates: list[Candidate]
    threshold: float
    seconds: tuple[float, float]
    confidence: float


class Recogniser:
    """A gallery as it was when opened, ready for many searches.

    Args:
        gallery: The file of enrolled people.
        model: An encoder's folder, "packaged" or "free". The default is "packaged".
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
        self.names, starts, vectors = Gallery(gallery).vectors(self.embed.fingerprint, self.embed.size, self.embed)
        if not self.names:
            raise GaitError(f"the gallery {gallery} is empty: `gaitkeras enroll` somebody")
        self._enrolled = Enrolled(vectors, starts, self.embed.traits)

    def search(self, vector: np.ndarray) -> tuple[list[Candidate], float]:
        """Score every enrolled person.

        Args:
            vector: A walk's embedding, from the encoder that this recogniser was opened with.

        Returns:
            Up to five candidates, the best first, and the score that the first must reach to be named.
        """
        return self._searched(vector)[:2]

    def match(self, track: Track) -> Match:
        """Embed a track and search for it."""
        candidates, needed, confidence = self._searched(self.embed(track.silhouettes))
        best = candidates[0]
        name = best.name if best.score >= needed else None
        return Match(track.input, track.number, name, best.score, candidates, needed, track.seconds, confidence)

    def _searched(self, vector: np.ndarray) -> tuple[list[Candidate], float, float]:
        compared = self._enrolled.compare(np.asarray(vector, np.float32)[None])
        scores = compared.scores[0]
        best = np.argsort(-scores, kind="stable")[:CANDIDATES]
        candidates = [Candidate(self.names[at], round(float(scores[at]), 4)) for at in best]
        return candidates, *judged(compared, self.embed.calibration, self.false_accept_rate)


def judged(compared: Comparison, calibration: Calibration, false_accept_rate: float) -> tuple[float, float]:
    """Return one probe's threshold and confidence, rounded as answers give them."""
    needed, confidence = calibration.thresholds(compared, false_accept_rate), calibration.confidences(compared)
    return round(needed.item(), 4), math.floor(1000 * confidence.item()) / 1000

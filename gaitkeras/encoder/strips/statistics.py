"""The encoder's parts that are measured on the training walks rather than trained."""

from collections.abc import Callable, Sequence

import numpy as np

from gaitkeras._support.console import progress
from gaitkeras.encoder.cameras import by_a_random_camera
from gaitkeras.encoder.strips.design import StripDesign
from gaitkeras.encoder.strips.heading import heading_template
from gaitkeras.encoder.strips.windows import even_windows

# At most this many walks are measured.
MAX_WALKS = 2400
# They come from at most this many people, so that each person has several.
MAX_PEOPLE = 300
# Each walk is read through this many windows.
MEASURED_WINDOWS = 16
# The network reads this many walks at a time.
BATCH = 8


def measure(
    strips_of: Callable[[np.ndarray], np.ndarray], walks: Sequence[np.ndarray], labels: np.ndarray, design: StripDesign
) -> dict[str, np.ndarray]:
    """Return the encoder's measured weights, by name."""
    random = np.random.default_rng(0)
    chosen = _sample(labels, random)
    refilmed = random.permutation(chosen)[: round(design.refilmed_share * len(chosen))]
    measured = np.concatenate([chosen, refilmed])

    def windows(place: int) -> np.ndarray:
        walk = walks[measured[place]]
        return even_windows(walk if place < len(chosen) else by_a_random_camera(walk, random), MEASURED_WINDOWS)

    batches = np.resize(np.arange(len(measured)), (-(-len(measured) // BATCH), BATCH))
    parts = [strips_of(np.stack(list(map(windows, batch)))) for batch in progress(batches, "Measuring", None, "batch")]
    strips = np.concatenate(parts)[: len(measured)]
    standard = standardisation(strips)
    strips = (strips - standard["mean"]) * standard["scale"]
    vectors = (strips / (np.linalg.norm(strips, axis=-1, keepdims=True) + 1e-6)).reshape(len(strips), -1)
    vectors = vectors * design.lengths
    return {
        "heading": heading_template(walks[index] for index in chosen),
        **standard,
        "centre": vectors.mean(0),
        "nuisance": nuisance(vectors, labels[measured], design.nuisances, design.tolerated_variance),
    }


def standardisation(strips: np.ndarray) -> dict[str, np.ndarray]:
    return {"mean": strips.mean(0), "scale": 1 / np.sqrt(strips.var(0) + 1e-4)}


def within_class(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the classes' means, and the variances and directions of what is left, least first."""
    classes, numbers = np.unique(labels, return_inverse=True)
    means = np.stack([vectors[labels == label].mean(0) for label in classes])
    residuals = vectors - means[numbers]
    variances, directions = np.linalg.eigh(residuals.T @ residuals)
    return means, np.maximum(variances, 0), directions


def nuisance(vectors: np.ndarray, labels: np.ndarray, count: int, tolerated_variance: float) -> np.ndarray:
    """Return N such that `v - v N Nᵀ` shrinks what varies among one person's walks: view, coat, bag and camera."""
    means, variances, directions = within_class(vectors, labels)
    # A few walks span a few directions, which all look large: the average is over those that are spanned.
    spanned = max(1, min(len(variances), len(labels) - len(means)))
    relative = variances[-count:] / (tolerated_variance * variances.sum() / spanned + 1e-12)
    return np.asarray(directions[:, -count:] * np.sqrt(1 - 1 / np.sqrt(1 + relative)))


def _sample(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return the places of the walks to measure, chosen at random."""
    people = random.permutation(np.unique(labels))[:MAX_PEOPLE]
    return np.sort(random.permutation(np.flatnonzero(np.isin(labels, people)))[:MAX_WALKS])

"""A fit's SavedModel, run on walks that are read just as the converter reads them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from gaitkeras._support.console import say
from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE
from gaitkeras.datasets.sampled_frames import read_clip
from gaitkeras.errors import GaitError, first_line
from gaitkeras.media.sources import Clip, Skipped, input_clips, without_faults
from gaitkeras.serving.card import ModelCard
from gaitkeras.vision.reading import read_tracks


@dataclass(frozen=True)
class Prediction:
    input: str
    label: str
    probabilities: dict[str, float]
    frame_indices: list[int]
    synthetic_model: bool


def predict(saved_model: Path | str, *inputs: Path | str) -> list[Prediction]:
    """Classify each walk in the inputs by the mean of its sampled frames' logits."""
    return list(without_faults(each_prediction(Path(saved_model), [Path(path) for path in inputs])))


def each_prediction(saved_model: Path, inputs: Sequence[Path]) -> Iterator[Prediction | Skipped]:
    """Yield a prediction or a fault for each walk, so that one bad file does not lose the rest."""
    card = ModelCard.load(saved_model)
    classifier = cache(lambda: _load(saved_model, card))
    for clip in input_clips(inputs):
        for read in [clip] if isinstance(clip, Skipped) else _read(clip, card):
            if isinstance(read, Skipped):
                yield read
                continue
            pixels, indices = read
            scores = softmax(classifier()(pixels).mean(axis=0))
            probabilities = dict(zip(card.classes, scores.tolist(), strict=True))
            yield Prediction(clip.path, card.classes[scores.argmax()], probabilities, indices.tolist(), card.synthetic)


def _read(clip: Clip, card: ModelCard) -> Iterator[tuple[Any, np.ndarray] | Skipped]:
    """Yield what the model reads of each walk in a clip, and those frames' numbers."""
    if card.reads == "walk":
        for track in read_tracks(clip):
            yield track if isinstance(track, Skipped) else (track.silhouettes[None], track.frames)
        return
    walk, skipped = read_clip(clip, card.sampling, wanted=card.input_kind)
    yield from skipped
    if walk:
        yield walk.frames, walk.frame_indices


def _load(saved_model: Path, card: ModelCard) -> Callable[[Any], np.ndarray]:
    import tensorflow as tf  # Only once there is a walk to classify: bad input is answered at once.

    try:
        model = tf.saved_model.load(str(saved_model))
    except Exception as error:  # Each of its files fails with a type of its own.
        raise GaitError(
            f"{saved_model} is damaged ({first_line(error)}): delete it and run its experiment again"
        ) from error
    if card.synthetic:
        say(f"This model was trained on {SYNTHETIC_NOTICE}")
    signature = model.signatures["serving_default" if card.reads == "walk" else "encoded"]
    return lambda pixels: np.asarray(signature(tf.constant(pixels))["logits"])

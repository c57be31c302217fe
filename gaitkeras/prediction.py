"""A fit's SavedModel, run on walks that are read just as the converter reads them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from gaitkeras.console import say
from gaitkeras.data.clips import read_clip
from gaitkeras.data.metadata import SYNTHETIC_NOTICE
from gaitkeras.data.sources import Clip, Skipped, Source, clips_within
from gaitkeras.errors import GaitError, first_line
from gaitkeras.models.card import ModelCard


@dataclass(frozen=True)
class Prediction:
    input: str
    label: str
    probabilities: dict[str, float]
    frame_indices: list[int]
    synthetic_model: bool


def predict(saved_model: Path | str, *inputs: Path | str) -> list[Prediction]:
    """Classify each walk in the inputs by the mean of its sampled frames' logits."""
    predictions = []
    for outcome in each_prediction(Path(saved_model), [Path(path) for path in inputs]):
        if isinstance(outcome, Skipped):
            raise GaitError(f"{outcome.path}: {outcome.reason}")
        predictions.append(outcome)
    return predictions


def each_prediction(saved_model: Path, inputs: Sequence[Path]) -> Iterator[Prediction | Skipped]:
    """Yield a prediction or a fault for each walk, so that one bad file does not lose the rest."""
    card = ModelCard.load(saved_model)
    classifier = cache(lambda: _load(saved_model, card))
    for clip in _clips(inputs):
        if isinstance(clip, Skipped):
            yield clip
            continue
        walk, skipped = read_clip(clip, card.sampling, wanted=card.input_kind)
        yield from skipped
        if walk:
            scores = softmax(classifier()(walk.frames).mean(axis=0))
            probabilities = dict(zip(card.classes, scores.tolist(), strict=True))
            label = card.classes[scores.argmax()]
            yield Prediction(clip.path, label, probabilities, walk.frame_indices.tolist(), card.synthetic)


def _clips(inputs: Sequence[Path]) -> Iterator[Clip | Skipped]:
    for path in inputs:
        found = False
        try:
            with Source.at(path) as source:
                for clip in (inner for outer in source for inner in clips_within(outer)):
                    if isinstance(clip, Skipped) or clip.form != "empty":
                        found = True
                        yield clip
                yield from source.skipped
        except GaitError as error:
            yield Skipped(str(path), str(error).removeprefix(f"{path} "))
            continue
        if not found:
            yield Skipped(str(path), "holds no video, image or .pkl file: check the path")


def _load(saved_model: Path, card: ModelCard) -> Callable[[list[bytes]], np.ndarray]:
    import tensorflow as tf  # Only once there is a walk to classify: bad input is answered at once.

    try:
        model = tf.saved_model.load(str(saved_model))
    except Exception as error:  # Each of its files fails with a type of its own.
        raise GaitError(
            f"{saved_model} is damaged ({first_line(error)}): delete it and run its experiment again"
        ) from error
    if card.synthetic:
        say(f"This model was trained on {SYNTHETIC_NOTICE}")
    return lambda frames: np.asarray(model.signatures["encoded"](images=tf.constant(frames))["logits"])

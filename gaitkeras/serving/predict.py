"""A fit's SavedModel, run on walks that are read just as the converter reads them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from gaitkeras._support.console import say
from gaitkeras._support.loading import large_imports
from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE
from gaitkeras.datasets.sampled_frames import encoded_scenes, encoded_silhouettes
from gaitkeras.errors import all_results
from gaitkeras.media.sources import Clip, Skipped, input_clips
from gaitkeras.serving.card import ModelCard
from gaitkeras.vision.following import Track
from gaitkeras.vision.reading import ClipReader, usable_walks


@dataclass(frozen=True)
class Prediction:
    """A classifier's answer for one walk.

    Attributes:
        input: The path of the file or folder that shows the walk.
        label: The likeliest class.
        probabilities: Every class's probability.
        frame_indices: The frames of the input that the model read, counted from 0.
        synthetic_model: Whether the model was trained on synthetic walkers.
    """

    input: str
    label: str
    probabilities: dict[str, float]
    frame_indices: list[int]
    synthetic_model: bool


def predict(saved_model: Path | str, *inputs: Path | str, fps: float | None = None) -> list[Prediction]:
    """Classify each walk in the inputs by the mean of its sampled frames' logits.

    Args:
        saved_model: A fit's `saved_model` folder.
        *inputs: Images, videos, folders of one walk's frames or masks, arrays of masks, or trees or archives of those.
        fps: The frames a second of folders and arrays. The default is 25, unless the stride shows otherwise.

    Returns:
        A prediction for each walk, in the order of the inputs.

    Raises:
        IncompleteResults: Some input gave no walk. The error's `results` are the predictions of all the others.
        GaitError: The model cannot be opened.

    Example:
        >>> for answer in gaitkeras.predict("runs/sweep/view-000/saved_model", "walk.mp4"):
        ...     print(answer.label, answer.probabilities)
    """
    return all_results(each_prediction(Path(saved_model), [Path(path) for path in inputs], fps))


def each_prediction(saved_model: Path, inputs: Sequence[Path], fps: float | None) -> Iterator[Prediction | Skipped]:
    """Yield a prediction or a fault for each walk, so that one bad file does not lose the rest."""
    card = ModelCard.load(saved_model)
    classifier = cache(lambda: _load(saved_model, card))
    for clip in input_clips(inputs, fps):
        for read in [clip] if isinstance(clip, Skipped) else _read(clip, card):
            if isinstance(read, Skipped):
                yield read
                continue
            pixels, indices = read
            scores = softmax(classifier()(pixels).mean(axis=0))
            probabilities = dict(zip(card.classes, scores.tolist(), strict=True))
            yield Prediction(clip.path, card.classes[scores.argmax()], probabilities, indices, card.synthetic)


def _read(clip: Clip, card: ModelCard) -> Iterator[tuple[Any, list[int]] | Skipped]:
    """Yield what the model reads of each walk in a clip, and those frames' numbers."""
    reader = ClipReader(clip, is_strict=False)
    # Uniform sampling needs the clip's length, so all of it is read first.
    outcomes = list(reader.outcomes())
    if reader.frame_count and reader.shows_masks and card.input_kind == "rgb":
        yield Skipped(clip.path, "it shows silhouettes, but the model was trained on RGB: give it the video")
    elif reader.frame_count == 1 and card.reads == "frames":
        yield _image(reader, outcomes, card)
    else:
        for track in usable_walks(iter(outcomes)):
            yield track if isinstance(track, Skipped) else _walk(reader, track, card)


def _walk(reader: ClipReader, track: Track, card: ModelCard) -> tuple[Any, list[int]]:
    if card.reads == "walk":
        return track.silhouettes[None], track.frames.tolist()
    indices = card.sampling.pick(track, reader.frame_count)
    is_rgb = card.input_kind == "rgb"
    return encoded_scenes(reader.footage, indices) if is_rgb else encoded_silhouettes(track, indices), indices


def _image(reader: ClipReader, outcomes: list[Track | Skipped], card: ModelCard) -> tuple[Any, list[int]] | Skipped:
    """A ViT reads a frame at a time, so it can answer for a lone image."""
    if card.input_kind == "rgb":
        return encoded_scenes(reader.footage, [0]), [0]
    if reader.shows_masks:
        first = outcomes[0]
        return first if isinstance(first, Skipped) else (encoded_silhouettes(first, [0]), [0])
    reason = "it is an RGB image, but the model was trained on silhouettes: give it masks or a video"
    return Skipped(reader.clip.path, reason)


def _load(saved_model: Path, card: ModelCard) -> Callable[[Any], np.ndarray]:
    # TensorFlow loads only once there is a walk to classify, so that bad input is answered at once.
    with large_imports():
        import tensorflow as tf

    from gaitkeras.serving.saved_model import load

    model = load(saved_model)
    if card.synthetic:
        say(f"This model was trained on {SYNTHETIC_NOTICE}")
    name = "serving_default" if card.reads == "walk" else "encoded"
    return lambda pixels: np.asarray(model.signatures[name](tf.constant(pixels))["logits"])

"""SavedModels, which need nothing but TensorFlow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from gaitkeras.datasets.decoding import decode_frames, fit_frames
from gaitkeras.errors import GaitError, first_line
from gaitkeras.serving.card import ModelCard
from gaitkeras.serving.served import FRAMES, Served, traced


def write(served: Served, folder: Path) -> None:
    try:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(served.module, str(folder), _signatures(served), options)
    except tf.errors.OpError as error:
        raise GaitError(f"cannot write into {folder.parent} ({first_line(error)}): free some space") from error
    if isinstance(served.about, ModelCard):
        served.about.save(folder)


def reopen(served: Served, folder: Path) -> Callable[[np.ndarray], np.ndarray]:
    model = tf.saved_model.load(str(folder))
    return lambda inputs: np.asarray(model.signatures["serving_default"](tf.constant(inputs))[served.output])


def _signatures(served: Served) -> dict[str, Any]:
    shared, about = served.function, served.about
    facts = (
        {"classes": about.classes, "input_kind": about.input_kind}
        if isinstance(about, ModelCard)
        else {"fingerprint": about.fingerprint}
    )
    describe = traced(lambda: {name: tf.constant(value) for name, value in facts.items()})
    if served.spec != FRAMES:
        return {"serving_default": shared, "describe": describe}
    any_size = tf.TensorSpec((None, None, None, 3), tf.uint8, "frames")
    return {
        "serving_default": traced(lambda frames: shared(fit_frames(frames)), any_size),
        "encoded": traced(lambda images: shared(decode_frames(images)), tf.TensorSpec([None], tf.string, "images")),
        "describe": describe,
    }

"""Models as SavedModels that need nothing but TensorFlow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from gaitkeras.data.decoding import decode_frames, fit_frames
from gaitkeras.errors import GaitError, first_line
from gaitkeras.files import staged
from gaitkeras.models.card import ModelCard
from gaitkeras.models.vit import FRAME_SHAPE
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE

WALKS = tf.TensorSpec((None, None, SILHOUETTE_SIZE, SILHOUETTE_SIZE), tf.uint8, "silhouettes")


def export_classifier(model: keras.Model, card: ModelCard, folder: Path) -> None:
    """Write a frames-to-logits model, with its preprocessing and class names inside."""
    shared = _function(_classifier(model, card), tf.TensorSpec((None, *FRAME_SHAPE), tf.uint8))
    signatures = {
        "serving_default": _function(
            lambda frames: shared(fit_frames(frames)), tf.TensorSpec((None, None, None, 3), tf.uint8, "frames")
        ),
        "encoded": _function(lambda images: shared(decode_frames(images)), tf.TensorSpec([None], tf.string, "images")),
    }
    _save(model, signatures, card, folder)


def export_walk_classifier(model: keras.Model, card: ModelCard, folder: Path) -> None:
    """Write a silhouettes-to-logits model, for walks of any length."""
    _save(model, {"serving_default": _function(_classifier(model, card), WALKS)}, card, folder)


def _function(work: Any, *signature: tf.TensorSpec) -> Any:
    return tf.function(work, input_signature=signature, autograph=False)


def _classifier(model: keras.Model, card: ModelCard) -> Callable[[Any], dict[str, Any]]:
    def classify(inputs: Any) -> dict[str, Any]:
        logits = model(inputs)
        label = tf.gather(card.classes, tf.argmax(logits, axis=-1))
        return {"logits": logits, "probabilities": tf.nn.softmax(logits), "label": label}

    return classify


def _save(model: keras.Model, signatures: dict[str, Any], card: ModelCard, folder: Path) -> None:
    # Keras's own `export` stores every weight twice; a bare module that holds the variables stores each once.
    module = tf.Module()
    module.weights = [weight.value for weight in model.weights]
    describe = _function(lambda: {"classes": tf.constant(card.classes), "input_kind": tf.constant(card.input_kind)})
    with staged(folder) as scratch:
        try:
            options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
            tf.saved_model.save(module, str(scratch), {**signatures, "describe": describe}, options)
        except tf.errors.OpError as error:
            raise GaitError(f"cannot write {folder} ({first_line(error)}): free some space and run again") from error
        card.save(scratch)

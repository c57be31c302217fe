"""What every export computes: one uint8 input to named outputs, for any number of frames."""

from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.serving.card import ModelCard
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE
from gaitkeras.walks import FRAME_SIZE

FRAMES = tf.TensorSpec((None, FRAME_SIZE, FRAME_SIZE, 3), tf.uint8, "frames")
WALKS = tf.TensorSpec((None, None, SILHOUETTE_SIZE, SILHOUETTE_SIZE), tf.uint8, "silhouettes")


@dataclass(frozen=True)
class Served:
    """A classifier and its card, or an encoder and what was stored of it."""

    model: keras.Model
    about: ModelCard | StoredEncoder

    @property
    def spec(self) -> tf.TensorSpec:
        return FRAMES if isinstance(self.about, ModelCard) and self.about.reads == "frames" else WALKS

    @property
    def output(self) -> str:
        """The name of what the Keras model gives."""
        return "logits" if isinstance(self.about, ModelCard) else "embeddings"

    @property
    def module(self) -> tf.Module:
        """Keras's own `export` stores every weight twice; a bare module that holds the variables stores each once."""
        module = tf.Module()
        module.weights = [weight.value for weight in self.model.weights]
        return module

    @property
    def function(self) -> Any:
        return traced(self.answer, self.spec)

    def answer(self, inputs: Any) -> dict[str, Any]:
        answer = {self.output: self.model(inputs)}
        if isinstance(self.about, ModelCard):
            answer["probabilities"] = tf.nn.softmax(answer["logits"])
            answer["label"] = tf.gather(self.about.classes, tf.argmax(answer["logits"], axis=-1))
        return answer


def traced(work: Any, *signature: tf.TensorSpec) -> Any:
    return tf.function(work, input_signature=signature, autograph=False)

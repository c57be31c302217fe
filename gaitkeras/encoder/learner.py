"""The encoder with what only training needs: a point for each class on each strip's sphere, and the loss."""

from typing import Any

import keras
import numpy as np
from keras import ops

from gaitkeras.encoder.design import STRIPS
from gaitkeras.encoder.network import Encoder, unit

# So low a scale never saturates: it keeps pulling a person's views together long after they are told apart.
LOGIT_SCALE = 6.0
LABEL_SMOOTHING = 0.1


class Learner(keras.Model):
    """Windows to cosines, (walks, strips, classes). Each strip must tell the class alone."""

    def __init__(self, encoder: Encoder, classes: int, seed: int, measured: bool) -> None:
        """`measured` says that the encoder's statistics hold, as a pretrained one's do."""
        super().__init__()
        self.encoder, self.measured = encoder, measured
        shape = (encoder.design.branches * STRIPS, encoder.design.vector, classes)
        self.proxies = self.add_weight(shape, keras.initializers.RandomNormal(stddev=0.05, seed=seed), name="proxies")
        self.built = True

    def call(self, windows: Any) -> Any:
        strips = self.encoder.strips(windows)
        if self.measured:
            strips = self.encoder.standardised(strips)
        else:
            strips = unit((strips - ops.mean(strips, 0)) * ops.rsqrt(ops.var(strips, 0) + 1e-4))
        return ops.transpose(ops.matmul(ops.transpose(strips, (1, 0, 2)), unit(self.proxies, 1)), (1, 0, 2))

    def logits(self, windows: np.ndarray) -> np.ndarray:
        return np.asarray(LOGIT_SCALE * ops.convert_to_numpy(ops.mean(self(windows), 1)))


def proxy_loss(labels: Any, cosines: Any) -> Any:
    """Softmax over the cosines to the classes' points, averaged over the strips."""
    classes = cosines.shape[-1]
    wanted = ops.one_hot(ops.cast(labels, "int32"), classes) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / classes
    return -ops.sum(wanted * ops.mean(ops.log_softmax(LOGIT_SCALE * cosines), 1), -1)


def accuracy(labels: Any, cosines: Any) -> Any:
    return ops.cast(ops.argmax(ops.mean(cosines, 1), -1) == ops.cast(labels, "int32"), "float32")

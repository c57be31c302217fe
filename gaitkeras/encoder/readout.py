"""A trained encoder as a classifier of the classes that it trained on."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import keras
import numpy as np

from gaitkeras.encoder.embedder import Embedder
from gaitkeras.encoder.learner import LOGIT_SCALE
from gaitkeras.encoder.network import Encoder
from gaitkeras.encoder.sampler import Sampler
from gaitkeras.encoder.statistics import standardisation, within_class
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.vision.silhouettes import mirrored

STANDARDISING_BATCHES = 30
# Variation within a class is discounted where it is many times the average. Few walks a class measure it badly.
TOLERANCE_TIMES_WALKS = 200


def walk_head(size: int, classes: int) -> Any:
    head = keras.layers.Dense(classes, name="head")
    head.build((None, size))
    return head


def readout(encoder: Encoder, sampler: Sampler, tested: Sequence[np.ndarray]) -> tuple[Any, np.ndarray]:
    """Finish the encoder. Return the layer that follows it, and the logits of the sampler's walks, then of `tested`."""
    batches = islice(sampler.batches(0), STANDARDISING_BATCHES)
    encoder.assign(standardisation(np.concatenate([encoder.strips_of(windows) for windows, _ in batches])))
    embed = Embedder(StoredEncoder(encoder.design, encoder.arrays(), {}))
    trained = np.stack([embed(walk) for walk in sampler.walks])
    examples, labels = trained, sampler.labels
    if sampler.augmentation.mirror:
        examples, labels = np.vstack([trained, *(embed(mirrored(walk)) for walk in sampler.walks)]), np.tile(labels, 2)
    kernel, bias = _discriminant(examples, labels)
    head = walk_head(*kernel.shape)
    head.set_weights([kernel, bias])
    return head, np.vstack([trained, *map(embed, tested)]) @ kernel + bias


def _discriminant(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Score each class by its mean's direction, after whitening within the classes."""
    means, variances, directions = within_class(vectors, labels)
    centre, tolerance = means.mean(0), max(0.5, TOLERANCE_TIMES_WALKS * len(means) / len(labels))
    whiten = directions / np.sqrt(variances + tolerance * variances.mean() + 1e-9)
    whitened = (means - centre) @ whiten
    lengths = np.linalg.norm(whitened, axis=1) + 1e-9
    kernel = whiten @ whitened.T * (LOGIT_SCALE / lengths / lengths.mean())
    return kernel, -centre @ kernel

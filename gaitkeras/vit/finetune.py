"""One fit of a ViT's layers: Adam, fed by tf.data."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from gaitkeras._support.files import PRIVATE_FOLDER
from gaitkeras.evaluation.classification import epoch_row
from gaitkeras.training.chain import Chain
from gaitkeras.training.checkpoint import History
from gaitkeras.training.devices import has_gpu
from gaitkeras.training.loop import run_epochs
from gaitkeras.training.plain_paths import plain_path
from gaitkeras.vit.flat_block import flattened
from gaitkeras.vit.inputs import Inputs
from gaitkeras.vit.optimiser import make_optimiser

# A head alone scores this many cached features in one call.
FEATURES_AT_ONCE = 16384


@dataclass(frozen=True)
class FitSettings:
    """`lr` is the head's learning rate. `backbone_lr` is the peak rate of the blocks, or 0 if none of them trains."""

    lr: float
    backbone_lr: float
    epochs: int
    batch_size: int
    seed: int
    tensorboard: bool


class Compiled(Chain):
    """Keeps XLA on under op determinism. Keras would turn it off, although TensorFlow makes XLA deterministic too."""

    jit_compile = False


class EpochAtOnce(Compiled):
    """Takes all of an epoch's batches in one call. A step of the head is far cheaper than the call that starts it."""

    def train_step(self, data: Any) -> Any:
        def step(index: Any) -> list[Any]:
            Chain.train_step(self, tuple(part[index] for part in data))
            return [index + 1]

        tf.while_loop(lambda index: index < data[0].shape[0], step, [0], parallel_iterations=1)
        return self.get_metrics_result()


class RowAccuracy(keras.metrics.SparseCategoricalAccuracy):
    """Counts each row once, whatever its weight in the loss, and leaves out those that fill up a batch."""

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return super().update_state(y_true, y_pred, tf.sign(sample_weight))


class Fit:
    """Trains `layers` on the rows of `table` whose set is "train", which come first.

    Make it and train it in the scope of the strategy that made the layers.
    """

    def __init__(
        self, layers: list[Any], inputs: Inputs, table: pd.DataFrame, classes: list[str], settings: FitSettings
    ) -> None:
        self.inputs, self.settings = inputs, settings
        self.head_only = inputs.level == "features"
        self.model = (EpochAtOnce if self.head_only else Compiled)(flattened(layers))
        self.labels = pd.Index(classes).get_indexer(table["label"])
        self.rows = {name: np.flatnonzero(table["set"] == name) for name in table["set"].unique()}
        self._tested: dict[str, np.ndarray] = {}
        self.steps = math.ceil(len(self.rows["train"]) / settings.batch_size)
        # On a CPU, XLA speeds up the small steps but slows a full block's matrix products.
        # Keras crashes under it on several devices.
        self.xla = (has_gpu() or len(layers) <= 2) and not tf.distribute.has_strategy()
        forward = tf.function(self.model, jit_compile=self.xla, autograph=False)
        self._logits = tf.function(lambda numbers: forward(inputs.take(numbers)), autograph=False)

    def train(self, folder: Path) -> History:
        """Train from the folder's checkpoint, if it has one, and return a row for each epoch and test set."""
        epochs = self.settings.epochs
        self.model.compile(
            make_optimiser(self.model, self.settings.lr, self.settings.backbone_lr, epochs * self.steps),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="sum"),
            weighted_metrics=[RowAccuracy(name="accuracy")],
            jit_compile=self.xla,
        )
        with _tensorboard(folder / "tensorboard" if self.settings.tensorboard else None) as log:
            return run_epochs(
                self.model,
                folder,
                epochs,
                1 if self.head_only else self.steps,
                lambda done: tf.data.Dataset.range(done, epochs).flat_map(self._epoch).map(self._load).prefetch(2),
                lambda: [self._test(name) for name in self.rows if name != "train"],
                log,
            )

    def final_logits(self) -> np.ndarray:
        """Return a row for each row of the table. The last epoch has already scored the test sets."""
        parts = [self._tested[name] if name in self._tested else self._scored(name) for name in self.rows]
        return np.concatenate(parts)[np.concatenate(list(self.rows.values())).argsort()]

    def _scored(self, name: str) -> np.ndarray:
        numbers = self.rows[name]
        size = min(len(numbers), FEATURES_AT_ONCE) if self.head_only else self.settings.batch_size
        # Padded to whole batches, as each new shape is compiled anew.
        padded = np.resize(numbers, math.ceil(len(numbers) / size) * size).reshape(-1, size)
        return np.concatenate([self._logits(batch) for batch in padded])[: len(numbers)]

    def _test(self, name: str) -> dict[str, Any]:
        self._tested[name] = self._scored(name)
        return epoch_row(name, self._tested[name], self.labels[self.rows[name]])

    def _epoch(self, epoch: Any) -> tf.data.Dataset:
        """Shuffle by the seed and the epoch alone. The last batch is filled up with rows of no weight."""
        count, slots = len(self.rows["train"]), self.steps * self.settings.batch_size
        order = tf.argsort(
            tf.random.stateless_uniform([count], tf.stack([tf.cast(self.settings.seed, tf.int64), epoch])), stable=True
        )
        numbers = tf.reshape(tf.pad(order, [[0, slots - count]]), (self.steps, -1))
        weights = tf.reshape(tf.cast(tf.range(slots) < count, tf.float32), (self.steps, -1))
        # The weights make the mean, so that it is the whole batch's however the devices share that out.
        weights /= tf.reduce_sum(weights, axis=1, keepdims=True)
        return (tf.data.Dataset.from_tensors if self.head_only else tf.data.Dataset.from_tensor_slices)(
            (numbers, weights)
        )

    def _load(self, numbers: Any, weights: Any) -> tuple[Any, Any, Any]:
        return self.inputs.take(numbers), tf.gather(self.labels, numbers), weights


@contextmanager
def _tensorboard(folder: Path | None) -> Iterator[Callable[[History], None]]:
    """Yield a function that logs an epoch's rows into the folder, or that ignores them if there is no folder."""
    if folder is None:
        yield lambda rows: None
        return
    folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    with plain_path(folder) as name:
        board = tf.summary.create_file_writer(name)
        try:
            yield lambda rows: _log(board, rows)
        finally:
            board.close()


def _log(board: Any, rows: History) -> None:
    with board.as_default(step=rows[0]["epoch"]):
        for metric in ("accuracy", "loss"):
            tf.summary.scalar(f"{metric}/train", rows[0][f"train_{metric}"])
            for row in rows:
                tf.summary.scalar(f"{metric}/{row['test_set']}", row[f"test_{metric}"])

"""One fit: `model.fit` with Adam, fed by tf.data, which a kill cannot change the outcome of."""

import math
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from gaitkeras.console import progress, say
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.metrics import epoch_row
from gaitkeras.kernels.extractor import has_gpu
from gaitkeras.models.chain import Chain
from gaitkeras.training.checkpoint import CHECKPOINT_FILE, Checkpoint, History
from gaitkeras.training.inputs import Inputs
from gaitkeras.training.optimiser import make_optimiser
from gaitkeras.training.settings import Settings

FEATURES_AT_ONCE = 16384


class EpochAtOnce(Chain):
    """Takes all of an epoch's batches in one call. A step of the head is far cheaper than the call that starts it."""

    def train_step(self, data: Any) -> Any:
        def step(index: Any) -> list[Any]:
            Chain.train_step(self, tuple(part[index] for part in data))
            return [index + 1]

        tf.while_loop(lambda index: index < data[0].shape[0], step, [0], parallel_iterations=1)
        return self.get_metrics_result()


class Fit:
    """Trains `layers` on the rows of `table` whose set is "train", which come first."""

    def __init__(
        self, layers: list[Any], inputs: Inputs, table: pd.DataFrame, classes: list[str], settings: Settings, seed: int
    ) -> None:
        self.inputs, self.settings, self.seed = inputs, settings, seed
        self.head_only = inputs.level == "features"
        self.model = (EpochAtOnce if self.head_only else Chain)(layers)
        self.labels = pd.Index(classes).get_indexer(table["label"])
        self.rows = {name: np.flatnonzero(table["set"] == name) for name in table["set"].unique()}
        self.steps = math.ceil(len(self.rows["train"]) / settings.batch_size)
        # On a CPU, XLA speeds up the small steps but slows a full block's matrix products.
        self.xla = has_gpu() or len(layers) <= 2
        forward = tf.function(self.model, jit_compile=self.xla, autograph=False)
        self._logits = tf.function(lambda numbers: forward(inputs.take(numbers)), autograph=False)

    def train(self, folder: Path, backbone_rate: float) -> History:
        """Train from the folder's checkpoint, if it has one, and return a row for each epoch and test set."""
        epochs = self.settings.epoch_count
        self.model.compile(
            make_optimiser(self.model, self.settings.lr, backbone_rate, epochs * self.steps),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="mean_with_sample_weight"),
            weighted_metrics=[keras.metrics.SparseCategoricalAccuracy(name="accuracy")],
            jit_compile=self.xla,
        )
        self.model.optimizer.build(self.model.trainable_variables)
        checkpoint = Checkpoint(folder / CHECKPOINT_FILE, self.model)
        history = checkpoint.restore()
        done = history[-1]["epoch"] if history else 0
        if done:
            say(f"{folder.name}: resuming after epoch {done} of {epochs}.")
        calls = 1 if self.head_only else self.steps
        board = tf.summary.create_file_writer(str(folder / "tensorboard")) if self.settings.tensorboard else None

        def end_epoch(epoch: int, logs: dict[str, float]) -> None:
            if not math.isfinite(logs["loss"]):
                raise GaitError(f"the loss of {folder.name} overflowed in epoch {epoch + 1}: lower the learning rate")
            shared = {"epoch": epoch + 1, "train_accuracy": 100 * logs["accuracy"], "train_loss": logs["loss"]}
            rows = [{**shared, **self._test(name)} for name in self.rows if name != "train"]
            history.extend(rows)
            if board:
                _log(board, rows)
            checkpoint.save_if_due(history)

        unit = "epoch" if self.head_only else "step"
        with progress(None, folder.name, epochs * calls, unit, done * calls) as bar:
            watch = keras.callbacks.LambdaCallback(
                on_epoch_end=end_epoch, on_train_batch_end=lambda batch, logs: bar.update()
            )
            if done < epochs:
                batches = tf.data.Dataset.range(done, epochs).flat_map(self._epoch).map(self._load).prefetch(2)
                self.model.fit(
                    batches,
                    epochs=epochs,
                    initial_epoch=done,
                    steps_per_epoch=calls,
                    shuffle=False,
                    verbose=0,
                    callbacks=[watch],
                )
        return history

    def logits(self, numbers: np.ndarray) -> np.ndarray:
        size = min(len(numbers), FEATURES_AT_ONCE) if self.head_only else self.settings.batch_size
        # Padded to whole batches, as each new shape is compiled anew.
        padded = np.resize(numbers, math.ceil(len(numbers) / size) * size).reshape(-1, size)
        return np.concatenate([self._logits(batch) for batch in padded])[: len(numbers)]

    def _test(self, name: str) -> dict[str, Any]:
        return epoch_row(name, self.logits(self.rows[name]), self.labels[self.rows[name]])

    def _epoch(self, epoch: Any) -> tf.data.Dataset:
        """Shuffle by the seed and the epoch alone. The last batch is filled up with rows of no weight."""
        count, slots = len(self.rows["train"]), self.steps * self.settings.batch_size
        order = tf.argsort(
            tf.random.stateless_uniform([count], tf.stack([tf.cast(self.seed, tf.int64), epoch])), stable=True
        )
        numbers = tf.reshape(tf.pad(order, [[0, slots - count]]), (self.steps, -1))
        weights = tf.reshape(tf.cast(tf.range(slots) < count, tf.float32), (self.steps, -1))
        return (tf.data.Dataset.from_tensors if self.head_only else tf.data.Dataset.from_tensor_slices)(
            (numbers, weights)
        )

    def _load(self, numbers: Any, weights: Any) -> tuple[Any, Any, Any]:
        return self.inputs.take(numbers), tf.gather(self.labels, numbers), weights


def _log(board: Any, rows: History) -> None:
    with board.as_default(step=rows[0]["epoch"]):
        for metric in ("accuracy", "loss"):
            tf.summary.scalar(f"{metric}/train", rows[0][f"train_{metric}"])
            for row in rows:
                tf.summary.scalar(f"{metric}/{row['test_set']}", row[f"test_{metric}"])

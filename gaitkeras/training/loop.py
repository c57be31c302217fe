"""`model.fit` from a folder's checkpoint, on any back end. A fit that is killed resumes to the same outcome."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras

from gaitkeras._support.console import progress, say
from gaitkeras.errors import GaitError
from gaitkeras.training.checkpoint import CHECKPOINT_FILE, Checkpoint, History


def run_epochs(
    model: keras.Model,
    folder: Path,
    epochs: int,
    epoch_steps: int,
    batches_from: Callable[[int], Any],
    test: Callable[[], History],
    on_rows: Callable[[History], None] = lambda rows: None,
) -> History:
    """Train a compiled model, and return its history.

    `batches_from` is given the number of finished epochs, and returns the batches of the others. After each epoch,
    `test` returns a row of scores for each test set, and `on_rows` is given those rows.
    """
    model.optimizer.build(model.trainable_variables)
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, model)
    history = checkpoint.restore()
    done = history[-1]["epoch"] if history else 0
    unit = "step" if epoch_steps > 1 else "epoch"
    if done:
        say(f"{folder.name}: resuming after {unit} {done * epoch_steps} of {epochs * epoch_steps}.")

    def end_epoch(epoch: int, logs: dict[str, float]) -> None:
        if not math.isfinite(logs["loss"]):
            raise GaitError(f"the loss of {folder.name} overflowed in epoch {epoch + 1}: lower the learning rate")
        shared = {"epoch": epoch + 1, "train_accuracy": 100 * logs["accuracy"], "train_loss": logs["loss"]}
        rows = [{**shared, **row} for row in test()]
        history.extend(rows)
        on_rows(rows)
        checkpoint.save_if_due(history)
        bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)

    with progress(None, folder.name, epochs * epoch_steps, unit, done * epoch_steps) as bar:
        watch = keras.callbacks.LambdaCallback(on_epoch_end=end_epoch, on_train_batch_end=lambda _, logs: bar.update())
        if done < epochs:
            model.fit(
                batches_from(done),
                epochs=epochs,
                initial_epoch=done,
                steps_per_epoch=epoch_steps,
                shuffle=False,
                verbose=0,
                callbacks=[watch],
            )
    return history

"""`model.fit` for the encoder, on any back end. A kill cannot change its outcome."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
from keras import ops

from gaitkeras.console import progress, say
from gaitkeras.encoder.learner import Learner, accuracy, proxy_loss
from gaitkeras.encoder.optimiser import Soap
from gaitkeras.encoder.sampler import Sampler
from gaitkeras.errors import GaitError
from gaitkeras.training.checkpoint import CHECKPOINT_FILE, Checkpoint, History

WARM_UP_STEPS, DECAY_SHARE = 20, 0.7


class Trapezoid(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, rate: float, steps: int) -> None:
        self.rate, self.steps = rate, steps

    def __call__(self, step: Any) -> Any:
        step = ops.cast(step, "float32")
        rising, falling = (step + 1) / WARM_UP_STEPS, (1 - step / self.steps) / DECAY_SHARE
        return self.rate * ops.minimum(ops.minimum(rising, falling), 1.0)


def fit(
    learner: Learner,
    sampler: Sampler,
    folder: Path,
    rate: float,
    epochs: int,
    epoch_steps: int,
    test: Callable[[], History] = lambda: [{}],
) -> History:
    """Train from the folder's checkpoint, if it has one. `test` gives each epoch's rows their test scores."""
    learner.compile(Soap(Trapezoid(rate, epochs * epoch_steps)), proxy_loss, metrics=[accuracy])
    learner.optimizer.build(learner.trainable_variables)
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, learner)
    history = checkpoint.restore()
    done = history[-1]["epoch"] if history else 0
    if done:
        say(f"{folder.name}: resuming after step {done * epoch_steps} of {epochs * epoch_steps}.")

    def end_epoch(epoch: int, logs: dict[str, float]) -> None:
        if not math.isfinite(logs["loss"]):
            raise GaitError(f"the loss of {folder.name} overflowed in epoch {epoch + 1}: lower the learning rate")
        shared = {"epoch": epoch + 1, "train_accuracy": 100 * logs["accuracy"], "train_loss": logs["loss"]}
        history.extend({**shared, **row} for row in test())
        checkpoint.save_if_due(history)
        bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)

    with progress(None, folder.name, epochs * epoch_steps, "step", done * epoch_steps) as bar:
        watch = keras.callbacks.LambdaCallback(on_epoch_end=end_epoch, on_train_batch_end=lambda _, logs: bar.update())
        if done < epochs:
            learner.fit(
                sampler.batches(done * epoch_steps),
                epochs=epochs,
                initial_epoch=done,
                steps_per_epoch=epoch_steps,
                shuffle=False,
                verbose=0,
                callbacks=[watch],
            )
    return history

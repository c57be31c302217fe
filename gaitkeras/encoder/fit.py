"""The encoder's optimiser, schedule and loss, put to work."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
from keras import ops

from gaitkeras.encoder.learner import Learner
from gaitkeras.encoder.sampler import Sampler
from gaitkeras.training.checkpoint import History
from gaitkeras.training.loop import run_epochs
from gaitkeras.training.soap import Soap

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
    learner.compile(Soap(Trapezoid(rate, epochs * epoch_steps)), learner.proxy_loss, metrics=[learner.accuracy])
    return run_epochs(learner, folder, epochs, epoch_steps, lambda done: sampler.batches(done * epoch_steps), test)

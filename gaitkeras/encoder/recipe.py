"""How an encoder is trained."""

import math
from dataclasses import dataclass

from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.encoder.design import Design
from gaitkeras.errors import GaitError

SCRATCH_RATE, TUNING_RATE = 1e-3, 1e-4
BATCH_SIZE = 32
# By default each walk is drawn about 55 times, within these bounds.
STEPS_PER_WALK, MIN_STEPS, MAX_STEPS = 1.7, 600, 60_000
TUNING_SHARE = 0.25
# History and checkpoints come after each round.
ROUND_STEPS = 100


@dataclass(frozen=True)
class Recipe:
    steps: int
    lr: float
    batch_size: int = BATCH_SIZE
    seed: int = 0
    design: Design = Design()
    augmentation: Augmentation = Augmentation()

    def __post_init__(self) -> None:
        if self.steps < 1 or self.lr <= 0 or self.batch_size < 2:
            raise GaitError("the encoder needs at least 1 step, a rate above 0 and a batch of 2 walks or more")

    @property
    def rounds(self) -> tuple[int, int]:
        """Their number and length, which together make at least `steps`."""
        number = math.ceil(self.steps / ROUND_STEPS)
        return number, math.ceil(self.steps / number)


def default_steps(walks: int, tuning: bool) -> int:
    steps = min(max(STEPS_PER_WALK * walks, MIN_STEPS), MAX_STEPS) * (TUNING_SHARE if tuning else 1)
    return ROUND_STEPS * math.ceil(steps / ROUND_STEPS)

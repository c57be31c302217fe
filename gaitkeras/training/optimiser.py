"""Adam for a head alone, or for a head and pretrained blocks at two rates."""

from typing import Any

import keras

WARM_UP_SHARE, MAX_WARM_UP_STEPS = 0.1, 500
HEAD_VARIABLES = 2


class TwoRateAdam(keras.optimizers.Adam):
    """Adam in which the first `backbone_variables` variables move at a share of the rate."""

    def __init__(self, backbone_variables: int, backbone_share: float, **adam: Any) -> None:
        super().__init__(**adam)
        self.backbone_variables, self.backbone_share = backbone_variables, backbone_share

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        in_backbone = self._get_variable_index(variable) < self.backbone_variables
        super().update_step(gradient, variable, learning_rate * self.backbone_share if in_backbone else learning_rate)


def make_optimiser(model: keras.Model, rate: float, backbone_rate: float, steps: int) -> keras.optimizers.Optimizer:
    """A head alone trains at the paper's constant rate.

    With blocks to fine-tune, the rates warm up, so that the random head's first gradients do not wreck
    the pretrained weights, and decay to zero, because the last epoch is the one that counts.
    """
    if not backbone_rate:
        return keras.optimizers.Adam(rate)
    warm_up = max(1, min(MAX_WARM_UP_STEPS, round(WARM_UP_SHARE * steps)))
    schedule = keras.optimizers.schedules.CosineDecay(
        rate / warm_up, max(1, steps - warm_up), warmup_target=rate, warmup_steps=warm_up
    )
    return TwoRateAdam(len(model.trainable_weights) - HEAD_VARIABLES, backbone_rate / rate, learning_rate=schedule)

"""A model that applies layers one after another."""

from collections.abc import Sequence
from typing import Any

import keras


def through(stages: Sequence[keras.layers.Layer], values: Any) -> Any:
    for stage in stages:
        values = stage(values)
    return values


class Chain(keras.Model):
    """Applies built layers in order. Chains over the same layers share their weights.

    Stored fits are keyed by the name of the attribute `links`, so that name must not change.
    """

    def __init__(self, links: Sequence[keras.layers.Layer]) -> None:
        super().__init__(dtype=links[0].dtype_policy)
        self.links = list(links)
        self.built = True

    def call(self, values: Any) -> Any:
        return through(self.links, values)

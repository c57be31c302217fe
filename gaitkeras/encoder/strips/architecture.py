"""`strips` behind the interface of `encoder.architecture`. Each method imports only the libraries that it needs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitkeras.encoder.sampler import Cut
from gaitkeras.encoder.strips.design import StripDesign
from gaitkeras.encoder.strips.statistics import measure
from gaitkeras.encoder.strips.windows import random_windows

if TYPE_CHECKING:
    import keras
    from onnx import ModelProto


class Strips:
    name = StripDesign.architecture

    def design(self, sizes: Mapping[str, Any]) -> StripDesign:
        return StripDesign(**sizes)

    def network(self, design: StripDesign, seed: int) -> "keras.Model":
        from gaitkeras.encoder.strips.network import Encoder

        return Encoder(design, seed)

    def onnx_graph(self, design: StripDesign, weights: Mapping[str, np.ndarray]) -> "ModelProto":
        from gaitkeras.encoder.strips.onnx_graph import encoder_graph

        return encoder_graph(design, weights)

    def portable(self, design: StripDesign, weights: Mapping[str, np.ndarray]) -> "keras.Model":
        from gaitkeras.encoder.strips.portable import portable_encoder

        return portable_encoder(design, weights)

    def cut(self, pretrained: Mapping[str, np.ndarray] | None) -> Cut:
        return partial(random_windows, heading=None if pretrained is None else pretrained["heading"])

    def learner(
        self, network: "keras.Model", classes: Sequence[int], rate: float, steps: int, seed: int, pretrained: bool
    ) -> "keras.Model":
        from gaitkeras.encoder.strips.learner import Learner, Trapezoid
        from gaitkeras.training.soap import Soap

        learner = Learner(network, classes, seed, measured=pretrained)
        learner.compile(Soap(Trapezoid(rate, steps)), learner.proxy_loss, metrics=[learner.accuracy])
        return learner

    def measure(self, network: "keras.Model", walks: Sequence[np.ndarray], labels: np.ndarray) -> dict[str, np.ndarray]:
        return measure(network.strips_of, walks, labels, network.design.nuisances)

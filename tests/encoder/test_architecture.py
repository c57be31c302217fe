"""An architecture other than the packaged one goes through training, storage and embedding."""

import json
import shutil
from dataclasses import dataclass
from typing import ClassVar

import keras
import numpy as np
import pytest
from support import aligned

import gaitkeras
from gaitkeras.encoder import job
from gaitkeras.encoder.architecture import ARCHITECTURES, register
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.encoder.weights import arrays_of, assign, named_weights


@dataclass(frozen=True)
class MeanDesign:
    architecture: ClassVar[str] = "mean"
    size: int = 3


class Mean:
    """A dense layer over a walk's mean silhouette."""

    name = "mean"

    def design(self, sizes):
        return MeanDesign(**sizes)

    def network(self, design, seed):
        silhouettes = keras.Input((None, 64, 64))
        pixels = keras.layers.Flatten()(keras.ops.mean(keras.ops.cast(silhouettes, "float32"), 1))
        projected = keras.layers.Dense(design.size, use_bias=False)(pixels)
        return keras.Model(silhouettes, keras.layers.UnitNormalization()(projected))

    def portable(self, design, weights):
        network = self.network(design, 0)
        assign(network, weights)
        return network

    def cut(self, pretrained):
        return lambda walk, augment, random: walk[:4].astype(np.float32)

    def learner(self, network, classes, rate, steps, seed, pretrained):
        learner = keras.Model(network.input, keras.layers.Dense(classes[0], "softmax")(network.output))
        learner.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
        return learner

    def measure(self, network, walks, labels):
        return {}


def test_a_registered_architecture_trains_and_embeds(people, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "DEFAULT_DESIGN", MeanDesign())
    register(Mean())
    try:
        model, walk = gaitkeras.train(people, tmp_path, None, steps=2, batch_size=4), aligned(1)
        assert json.loads((model / "encoder.json").read_text())["architecture"] == "mean"
        assert load_embedder(model).size == 3
        np.testing.assert_allclose(load_embedder(model)(walk), gaitkeras.load_encoder(model)(walk[None])[0], atol=1e-4)
    finally:
        del ARCHITECTURES["mean"]
    with pytest.raises(gaitkeras.GaitError, match="architecture 'mean', which is not registered"):
        load_embedder(model)


def test_a_card_that_names_no_architecture_has_strips(tiny_start, tmp_path):
    card = shutil.copytree(tiny_start, tmp_path / "model") / "encoder.json"
    fields = json.loads(card.read_text())
    del fields["architecture"]
    card.write_text(json.dumps(fields))
    assert StoredEncoder.load(card.parent).architecture.name == "strips"


def two_norms():
    return keras.Sequential([keras.Input((2,)), keras.layers.BatchNormalization(), keras.layers.BatchNormalization()])


def test_two_batch_norms_keep_their_own_statistics_in_a_model_that_is_built_again():
    trained, rebuilt = two_norms(), two_norms()
    trained.set_weights([np.full(2, number) for number in range(8)])
    assign(rebuilt, arrays_of(trained))
    assert [weight[0] for weight in rebuilt.get_weights()] == list(range(8))


def test_two_weights_of_one_name_are_refused():
    layer = keras.layers.Layer()
    for _ in range(2):
        layer.add_weight((1,), name="gain")
    with pytest.raises(ValueError, match="two weights called gain"):
        named_weights(layer)

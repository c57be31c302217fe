"""Inputs that the encoder's tests share."""

import pickle

import pytest
from support import TINY, aligned

from gaitkeras.encoder.architecture import architecture_of
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.encoder.weights import arrays_of


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """A user's own tree: a folder of walks for each person."""
    folder = tmp_path_factory.mktemp("people")
    for seed, name in enumerate(["007", "Zoë"]):
        (folder / name).mkdir()
        for take in range(3):
            (folder / name / f"walk {take}.pkl").write_bytes(pickle.dumps(aligned(seed, take=take)))
    return folder


@pytest.fixture(scope="module")
def tiny_start(tmp_path_factory):
    """The folder of an untrained tiny encoder, whose card is as release 0.3.1 wrote them."""
    folder, weights = tmp_path_factory.mktemp("start"), arrays_of(architecture_of(TINY).network(TINY, 0))
    StoredEncoder.of(TINY, weights, {"subjects": ["a", "b", "c"], "data": "", "synthetic": True}).save(folder)
    return folder

import gc
import os

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Each core has a worker already, and BLAS's idle threads would spin on the others'.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Importing TensorFlow and tracing its graphs make millions of objects, which Python would keep searching for cycles.
gc.set_threshold(100_000)

from gaitkeras import convert  # noqa: E402
from gaitkeras.datasets.demo import write_walkers  # noqa: E402

TAKES = [("nm", 1), ("nm", 2), ("nm", 5), ("bg", 1), ("bg", 2), ("cl", 1), ("cl", 2)]


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAITKERAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def frozen_heap():
    """Every fit ends with a search for cycles, which need not cover the libraries and the earlier tests' graphs."""
    gc.freeze()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GAITKERAS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def walkers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkers") / "source"
    write_walkers(folder, subjects=3, takes=TAKES, views=[0, 90, 180], frames=8)
    return folder


@pytest.fixture(scope="session")
def data(walkers):
    convert(walkers, walkers.with_name("data"))
    return walkers.with_name("data")


@pytest.fixture(scope="session")
def tiny_vit(tmp_path_factory):
    """A random ViT made for 128×128, so that loading it resamples its positions."""
    import keras
    import keras_hub

    keras.utils.set_random_seed(0)
    folder = tmp_path_factory.mktemp("tiny_vit")
    keras_hub.models.ViTBackbone((128, 128, 3), 32, 3, 2, 32, 64).save_to_preset(str(folder))
    return str(folder)


@pytest.fixture(scope="session")
def tiny(data, tiny_vit):
    """Options that make any experiment small."""
    return ["--data", str(data), "--weights", tiny_vit, "--epochs", "3"]


@pytest.fixture(scope="session")
def sweep(tiny, tmp_path_factory):
    """A finished angle sweep at 0° and 90°."""
    from experiments.angle_sweep import PROTOCOL

    run = tmp_path_factory.mktemp("sweep")
    PROTOCOL.main([*tiny, "--views", "0", "90", "--epochs", "60", "--lr", "0.03", "--out", str(run)])
    return run

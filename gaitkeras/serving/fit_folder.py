"""A fit's folder: what is stored in it, and how its model is opened again."""

import platform
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import keras

from gaitkeras import __version__
from gaitkeras._support.files import read_versioned, staged, write_versioned
from gaitkeras.datasets.sampling import Sampling
from gaitkeras.encoder.design import Design
from gaitkeras.encoder.network import Encoder
from gaitkeras.encoder.readout import walk_head
from gaitkeras.errors import GaitError, first_line
from gaitkeras.serving.card import ModelCard
from gaitkeras.training.chain import Chain
from gaitkeras.training.run_folder import FIT_FILE, RUN_FORMAT
from gaitkeras.vit.backbone import rebuild
from gaitkeras.vit.classifier import classifier_layers, trained_part
from gaitkeras.vit.presets import ENCODER
from gaitkeras.vit.pretrained import Pretrained

WEIGHTS_FILE = "trained.weights.h5"
LIBRARIES = ("tensorflow", "keras", "keras-hub", "onnxruntime", "numpy")
REDO = "delete its fit's folder and run the experiment again"


def save_weights(folder: Path, trained: list[Any]) -> None:
    with staged(folder / WEIGHTS_FILE) as scratch:
        Chain(trained).save_weights(scratch)


def finish(folder: Path, description: dict[str, Any]) -> None:
    versions = {"gaitkeras": __version__, "python": platform.python_version()} | {
        name: version(name) for name in LIBRARIES
    }
    write_versioned(folder / FIT_FILE, RUN_FORMAT, {**description, "versions": versions})


def card_of(folder: Path) -> ModelCard:
    def card(fit: dict[str, Any]) -> ModelCard:
        described = ModelCard(fit["classes"], fit["input_kind"], Sampling(**fit["sampling"]), fit["synthetic"])
        return replace(described, input_kind="silhouette", reads="walk") if fit["model"] == ENCODER else described

    return read_versioned(folder / FIT_FILE, RUN_FORMAT, REDO, card)


def restore(folder: Path, load: Callable[[str, str], Pretrained]) -> Chain:
    """Return a finished fit's model, in float32. `load` gets a ViT's name and its weights' name."""
    fit = read_versioned(folder / FIT_FILE, RUN_FORMAT, REDO, _checked)
    if fit["model"] == ENCODER:
        layers = trained = [Encoder(fit["design"]), walk_head(fit["design"].size, len(fit["classes"]))]
    else:
        pretrained, finetune = load(fit["model"], fit["weights"]), fit["finetune"]
        if fit["fingerprint"] != pretrained.fingerprint:
            raise GaitError(
                f"{folder} was trained on other weights than those now at {pretrained.weights}: give the same ones"
            )
        backbone = rebuild(pretrained.backbone, "float32", fit["resolution"]) if finetune else pretrained.backbone
        layers = classifier_layers(backbone, len(fit["classes"]), fit["seed"])
        trained = trained_part(layers, finetune)
    _load_weights(folder, trained)
    return Chain(layers)


def _checked(fit: dict[str, Any]) -> dict[str, Any]:
    """Take what a model is built from, so that only a fault in the file reads as one."""
    shared = {"model": fit["model"], "classes": list(fit["classes"]), "resolution": fit.get("resolution")}
    if fit["model"] == ENCODER:
        return {**shared, "design": Design(**fit["design"])}
    return shared | {name: fit[name] for name in ("weights", "fingerprint", "finetune", "seed")}


def _load_weights(folder: Path, trained: list[Any]) -> None:
    try:
        Chain(trained).load_weights(folder / WEIGHTS_FILE)
    except (OSError, ValueError) as error:
        raise GaitError(f"{folder / WEIGHTS_FILE} is damaged ({first_line(error)}): {REDO}") from error


def load_classifier(folder: Path | str, weights: str | None = None) -> tuple[keras.Model, list[str]]:
    """Return a fit's Keras model and its class names.

    It gives logits for uint8 256×256×3 frames or, if it is an encoder's, for walks of 64×64 silhouettes.
    A ViT's fit stores only what it trained; `weights` says where the rest is, if it has moved.
    """
    folder = Path(folder)
    if not (folder / FIT_FILE).is_file():
        raise GaitError(f"{folder} is not a finished fit: give a folder of a run that holds {FIT_FILE}")
    return restore(folder, lambda model, stored: Pretrained.load(model, weights or stored)), card_of(folder).classes

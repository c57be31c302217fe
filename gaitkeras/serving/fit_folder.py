"""A fit's folder: what is stored in it, and how its model is opened again."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import keras

from gaitkeras import __version__
from gaitkeras._support.files import read_versioned, staged, write_versioned
from gaitkeras.datasets.sampled_frames import Sampling
from gaitkeras.encoder import classifier as encoder_classifier
from gaitkeras.errors import GaitError, first_line
from gaitkeras.serving.card import ModelCard
from gaitkeras.training.chain import Chain
from gaitkeras.training.run_folder import FIT_FILE, RUN_FORMAT
from gaitkeras.vit.classifier import classifier_layers, stages_for, trained_part
from gaitkeras.vit.presets import BACKBONES
from gaitkeras.vit.pretrained import Pretrained

# This file holds the layers that trained.
TRAINED_FILE = "trained.weights.h5"
# A fit records the versions of these.
LIBRARIES = ("tensorflow", "keras", "keras-hub", "onnxruntime", "numpy")
REDO = "delete its fit's folder and run the experiment again"
# A function from a ViT's name and the name of its weights to the loaded backbone.
LoadBackbone = Callable[[str, str], Pretrained]


def save_weights(folder: Path, trained: list[Any]) -> None:
    with staged(folder / TRAINED_FILE) as scratch:
        Chain(trained).save_weights(scratch)


def finish(folder: Path, description: dict[str, Any]) -> None:
    versions = {"gaitkeras": __version__, "python": platform.python_version()} | {
        name: version(name) for name in LIBRARIES
    }
    write_versioned(folder / FIT_FILE, RUN_FORMAT, {**description, "versions": versions}, private=True)


@dataclass(frozen=True)
class _EncoderFit:
    """What `fit.json` says of a fit of the walk encoder."""

    classes: list[str]
    design: dict[str, Any]

    def card(self, described: ModelCard) -> ModelCard:
        return replace(described, input_kind="silhouette", reads="walk")

    def layers(self, folder: Path, load: LoadBackbone) -> tuple[list[Any], list[Any]]:
        try:
            layers = encoder_classifier.classifier_layers(self.design, len(self.classes))
        except (TypeError, ValueError) as error:
            raise GaitError(f"{folder / FIT_FILE} is damaged, or not ours: {REDO}") from error
        return layers, layers


@dataclass(frozen=True)
class _VitFit:
    """What `fit.json` says of a fit of a ViT."""

    classes: list[str]
    model: str
    weights: str
    fingerprint: str
    finetune: int | str
    seed: int
    resolution: int | None = None
    width: int | None = None

    def card(self, described: ModelCard) -> ModelCard:
        return described

    def layers(self, folder: Path, load: LoadBackbone) -> tuple[list[Any], list[Any]]:
        """Return all the model's layers, and those whose weights the fit stores."""
        pretrained = load(self.model, self.weights)
        if self.fingerprint != pretrained.fingerprint:
            raise GaitError(
                f"{folder} was trained on other weights than those now at {pretrained.weights}: give the same ones"
            )
        stages = stages_for(pretrained.backbone, self.finetune, "float32", self.resolution, self.width)
        layers = classifier_layers(stages, len(self.classes), self.seed)
        return layers, trained_part(layers, self.finetune)


def _read(folder: Path) -> tuple[_EncoderFit | _VitFit, ModelCard]:
    def described(stored: dict[str, Any]) -> tuple[_EncoderFit | _VitFit, ModelCard]:
        kind = _VitFit if stored["model"] in BACKBONES else _EncoderFit
        fit = kind(**{field.name: stored[field.name] for field in fields(kind) if field.name in stored})
        sampling = Sampling(**stored["sampling"])
        return fit, fit.card(ModelCard(list(fit.classes), stored["input_kind"], sampling, stored["synthetic"]))

    return read_versioned(folder / FIT_FILE, RUN_FORMAT, REDO, described)


def card_of(folder: Path) -> ModelCard:
    return _read(folder)[1]


def restore(folder: Path, load: LoadBackbone) -> Chain:
    """Return a finished fit's model, in float32."""
    layers, trained = _read(folder)[0].layers(folder, load)
    _load_weights(folder, trained)
    return Chain(layers)


def _load_weights(folder: Path, trained: list[Any]) -> None:
    try:
        Chain(trained).load_weights(folder / TRAINED_FILE)
    except (OSError, ValueError) as error:
        raise GaitError(f"{folder / TRAINED_FILE} is damaged ({first_line(error)}): {REDO}") from error


def load_classifier(folder: Path | str, weights: str | None = None) -> tuple[keras.Model, list[str]]:
    """Open a finished fit as a Keras model.

    Args:
        folder: A fit's folder within a run, such as `RUN/view-000`.
        weights: Where a ViT's pretrained weights are, if they have moved. Its fit stores only the layers that trained.

    Returns:
        The model, and the class names in the order of its logits. A ViT reads uint8 frames, (frames, 256, 256, 3).
        The walk encoder reads aligned silhouettes, (walks, frames, 64, 64).

    Raises:
        GaitError: If the fit is unfinished or damaged, or the pretrained weights are not those that it trained on.

    Example:
        >>> model, classes = gaitkeras.load_classifier("runs/front/view-000")
        >>> answer = classes[int(np.argmax(model(np.zeros((1, 256, 256, 3), np.uint8))))]
    """
    folder = Path(folder)
    if not (folder / FIT_FILE).is_file():
        raise GaitError(f"{folder} is not a finished fit: give a folder of a run that holds {FIT_FILE}")
    model = restore(folder, lambda name, stored: Pretrained.load(name, stored if weights is None else weights))
    return model, card_of(folder).classes

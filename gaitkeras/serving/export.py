"""Writing a trained model for another runtime. The result is kept only if it answers as Keras does."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitkeras._support.arguments import not_empty
from gaitkeras._support.console import say
from gaitkeras._support.files import is_vacant, staged
from gaitkeras._support.loading import large_imports
from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE
from gaitkeras.datasets.synthetic import Walker
from gaitkeras.encoder.stored import CARD_FILE, StoredEncoder, folder_of
from gaitkeras.errors import GaitError, needs_extra
from gaitkeras.evaluation.classification import cosines
from gaitkeras.serving.formats import EXPORT_FORMATS
from gaitkeras.training.run_folder import FIT_FILE
from gaitkeras.vision.silhouettes import align, enlarge, mirrored

if TYPE_CHECKING:
    from gaitkeras.serving.served import Served

# An export is kept only if every answer has this cosine to Keras's.
MIN_COSINE = 0.999


def export_model(
    model: Path | str, format: str = "savedmodel", out: Path | str | None = None, weights: str | None = None
) -> Path:
    """Write a trained model in a form that runs without gaitkeras, and check that it answers as Keras does.

    Nothing is overwritten. The result holds no walks, so it follows the umask and a server's user can read it.

    Args:
        model: A fit's folder, an encoder's folder, "packaged" or "free".
        format: "savedmodel", "onnx" or "litert".
        out: The new file, or the folder in which a SavedModel becomes the next numbered version. The default is named
            after the model, in the current folder.
        weights: Where a ViT's pretrained weights are, if they have moved.

    Returns:
        The new file or folder.

    Raises:
        GaitError: If the model cannot be opened, the format's extra is not installed, `out` is taken, or the export
            answers otherwise than Keras.

    Example:
        >>> gaitkeras.export_model("packaged", "onnx", "encoder.onnx")
        PosixPath('encoder.onnx')
    """
    not_empty(model=model, out=out, weights=weights)
    if format not in EXPORT_FORMATS:
        raise GaitError(f"there is no format called {format}: use one of {', '.join(EXPORT_FORMATS)}")
    source = folder_of(model)
    is_fit = (source / FIT_FILE).is_file()
    if not (is_fit or (source / CARD_FILE).is_file()):
        raise GaitError(
            f"{model} is not a model: give a folder that holds {FIT_FILE} or {CARD_FILE}, or packaged or free"
        )
    if format == "litert":
        needs_extra("LiteRT", "ai_edge_litert", "litert")
    module, suffix = EXPORT_FORMATS[format]
    path = Path(f"{Path(model).resolve().name}-export{suffix}" if out is None else out)
    path = _next_version(path) if format == "savedmodel" else path
    if path.exists():
        raise GaitError(f"{path} already exists: choose another --out, or delete it")
    served, writer = _load(source, is_fit, weights), import_module(f"gaitkeras.serving.{module}")
    with staged(path, private=False) as scratch:
        writer.write(served, scratch)
        run = writer.reopen(served, scratch)
        worst = np.min([cosines(run(inputs), np.asarray(served.model(inputs))).min() for inputs in _samples(served)])
        if not worst >= MIN_COSINE:
            raise GaitError(f"the {format} export has a cosine of only {worst:.4f} to Keras: use another format")
    say(f"Its worst cosine to Keras, on drawn walkers, is {worst:.6f}.")
    return path


def _next_version(folder: Path) -> Path:
    """TensorFlow Serving loads the highest number in a model's folder."""
    versions = [int(child.name) for child in folder.glob("*/") if child.name.isdecimal()]
    if not versions and not is_vacant(folder):
        raise GaitError(f"{folder} holds something other than a model's versions: choose another --out")
    return folder / str(max(versions, default=0) + 1)


def _load(model: Path, is_fit: bool, weights: str | None) -> Served:
    with large_imports():
        from gaitkeras.serving.served import Served

    if is_fit:
        from gaitkeras.serving.fit_folder import card_of, load_classifier

        card = card_of(model)
        served, synthetic = Served(load_classifier(model, weights)[0], card), card.synthetic
    else:
        from gaitkeras.encoder.network import network_of

        stored = StoredEncoder.load(model)
        served, synthetic = Served(network_of(stored), stored), stored.training["synthetic"]
    if synthetic:
        say(f"This model was trained on {SYNTHETIC_NOTICE}")
    return served


def _samples(served: Served) -> list[np.ndarray]:
    """Return inputs of two sizes, so that a size fixed by mistake shows. The two walks head opposite ways."""
    walk = np.stack([align(mask) for mask in Walker.from_seed(0).walk("nm", 90, 1, 31)])
    if served.spec.name == "silhouettes":
        return [walk[None, :4], np.stack([walk, mirrored(walk)])]
    frames = np.stack([enlarge(silhouette) for silhouette in walk[::11]])
    return [frames[:1], frames[1:]]

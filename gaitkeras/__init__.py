"""Recognise people by their walk. Names load on first use, so that importing this costs nothing."""

from importlib import import_module
from typing import Any

__version__ = "0.3.1"

_HOMES = {
    "GaitError": "errors",
    "convert": "datasets.convert",
    "inspect": "reporting.inspection",
    "extract_features": "vit.features",
    "export_model": "serving.export",
    "doctor": "cli.diagnosis",
    "Protocol": "protocols.closed_set.protocol",
    "Settings": "protocols.closed_set.settings",
    "Split": "evaluation.splits",
    "hold_out": "evaluation.splits",
    "load_classifier": "serving.fit_folder",
    "predict": "serving.predict",
    "train": "encoder.train",
    "load_encoder": "encoder.network",
    "embed": "recognition.embedding",
    "enroll": "recognition.api",
    "identify": "recognition.api",
    "verify": "recognition.api",
    "Gallery": "recognition.gallery",
    "Recogniser": "recognition.recogniser",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gaitkeras' has no attribute {name!r}")
    return getattr(import_module(f"gaitkeras.{_HOMES[name]}"), name)

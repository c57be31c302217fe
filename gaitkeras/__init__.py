"""Recognise people by their walk. Names load on first use, so that importing this costs nothing."""

from importlib import import_module
from typing import Any

__version__ = "0.3.1"

_HOMES = {
    "GaitError": "errors",
    "convert": "data.conversion",
    "inspect": "inspection",
    "extract_features": "training.extraction",
    "export_model": "export",
    "doctor": "diagnosis",
    "Protocol": "training.protocol",
    "Settings": "training.settings",
    "Split": "evaluation.splits",
    "hold_out": "evaluation.splits",
    "load_classifier": "training.fit_folder",
    "predict": "prediction",
    "train": "encoder.custom",
    "load_encoder": "encoder.network",
    "embed": "embedding",
    "enroll": "recognition.actions",
    "identify": "recognition.actions",
    "verify": "recognition.actions",
    "Gallery": "recognition.gallery",
    "Recogniser": "recognition.matching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gaitkeras' has no attribute {name!r}")
    return getattr(import_module(f"gaitkeras.{_HOMES[name]}"), name)

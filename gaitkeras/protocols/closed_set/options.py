"""The experiments' command-line options."""

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from gaitkeras._support.arguments import SEED_LIMIT
from gaitkeras._support.command import count, rate
from gaitkeras.errors import GaitError
from gaitkeras.protocols.closed_set.families import ENCODER_EPOCHS, FINETUNE_EPOCHS, FROZEN_EPOCHS, MODELS
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.vit.presets import BACKBONES, PRECISIONS


def _blocks(text: str) -> int | str:
    if text != "all" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number of blocks nor all")
    return text if text == "all" else int(text)


def _whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) >= SEED_LIMIT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 0 or 18")
    return int(text)


_OPTIONS: dict[str, dict[str, Any]] = {
    "data": {"type": Path, "help": "a converted data set (default: a few synthetic walkers)"},
    "out": {"type": Path, "metavar": "RUN", "help": "the folder of results (default: named by the settings, in runs/)"},
    "model": {"choices": tuple(MODELS), "help": "a ViT, or the walk encoder"},
    "weights": {"help": "a keras-hub preset, hf:// name or local folder (default: the model's ImageNet weights)"},
    "lr": {"type": rate, "help": "the head's learning rate"},
    "epochs": {
        "type": count,
        "metavar": "N",
        "help": f"default: {FROZEN_EPOCHS}; up to {FINETUNE_EPOCHS} when fine-tuning; {ENCODER_EPOCHS} for the encoder",
    },
    "batch_size": {"type": count, "metavar": "N", "help": "frames in a step, or the encoder's walks"},
    "finetune": {"type": _blocks, "metavar": "N|all", "help": "also train the last N blocks, or every weight"},
    "backbone_lr": {
        "type": rate,
        "metavar": "LR",
        "help": "the fine-tuned blocks' peak rate (default: by their number)",
    },
    "resolution": {
        "type": count,
        "metavar": "PIXELS",
        "help": "with --finetune all, shrink each frame to this side (default: 256; less for silhouettes)",
    },
    "width": {
        "type": count,
        "metavar": "PIXELS",
        "help": "with --finetune all, read only so many middle columns (default: all; fewer for silhouettes)",
    },
    "precision": {"choices": PRECISIONS, "help": "auto is int8 on a CPU and mixed_float16 on a GPU"},
    "seed": {"type": _whole_number, "help": "decides the split, the head's start and the batches"},
    "seeds": {"type": count, "metavar": "N", "help": "repeat with N seeds in a row; only the first is exported"},
    "export": {"action": argparse.BooleanOptionalAction, "help": "write a SavedModel for each fit"},
    "tensorboard": {"action": "store_true", "help": "write TensorBoard logs into each fit's folder"},
    "views": {"type": _whole_number, "nargs": "+", "metavar": "ANGLE", "help": "one fit for each view"},
    "split_by": {"choices": ["walk", "frame", "subject"], "help": "what 70:30 divides"},
    "target": {"choices": ["condition", "subject"], "help": "what the classes are"},
    "train_view": {"type": _whole_number, "metavar": "ANGLE", "help": "the view to train on"},
    "test_view": {"type": _whole_number, "metavar": "ANGLE", "help": "the view to test on"},
}
SETTING_DEFAULTS: Mapping[str, Any] = vars(Settings())


def add_options(parser: argparse.ArgumentParser, defaults: Mapping[str, Any], several: Collection[str] = ()) -> None:
    """Add a flag for each name. One that is not listed above takes the type of its default."""
    for name, default in defaults.items():
        spec = dict(_OPTIONS.get(name) or _own_option(default))
        if name in several:
            spec["nargs"] = "+"
        if default is not None:
            shown = " ".join(map(str, default)) if isinstance(default, list | tuple) else default
            spec["help"] += f" (default: {shown})".replace("%", "%%")
        parser.add_argument(f"--{name.replace('_', '-')}", default=default, **spec)


def _own_option(default: Any) -> dict[str, Any]:
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction, "help": ""}
    if isinstance(default, list | tuple):
        return {"type": type(default[0]), "nargs": "+", "help": ""}
    return {"type": str if default is None else type(default), "help": ""}


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add --model and --weights to a command that takes several models."""
    parser.add_argument("--model", nargs="+", choices=BACKBONES, default=list(BACKBONES), help="default: both")
    parser.add_argument(
        "--weights", nargs="+", action="extend", default=[], metavar="MODEL=WEIGHTS", help=_OPTIONS["weights"]["help"]
    )


def weights_by_model(models: list[str], given: list[str]) -> dict[str, str | None]:
    """Pair `vit-l32=FOLDER` with its model. A lone model needs no prefix."""
    weights: dict[str, str | None] = dict.fromkeys(models)
    for text in given:
        model, _, name = text.partition("=")
        if model in weights and name:
            weights[model] = name
        elif len(weights) == 1 and model not in BACKBONES:
            weights[models[0]] = text
        else:
            raise GaitError(f"--weights {text} names none of the models to run: write it as {models[-1]}=WEIGHTS")
    return weights


def add_encoder_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", type=count, metavar="N", help="default: by the number of walks")
    parser.add_argument("--lr", type=rate, help="the peak rate (default: 1e-3 from scratch, else 1e-4)")
    parser.add_argument("--batch-size", type=count, metavar="N", help="walks in a step (default: 32)")
    parser.add_argument("--seed", type=_whole_number, default=0, help="decides the first weights and the batches")

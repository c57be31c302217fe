"""The `gaitkeras` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from gaitkeras import __version__
from gaitkeras.command import Parser, command, count


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="gaitkeras", description="Recognise people by their walk.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    about = "convert a folder or archive of walks to TFRecords"
    convert = commands.add_parser("convert", help=about, description=about)
    convert.add_argument("source", type=Path, metavar="SOURCE", help="silhouettes, .pkl files or videos, packed or not")
    convert.add_argument("data", type=Path, metavar="DATA", help="the folder to make")
    convert.add_argument(
        "--sampling",
        choices=["gait", "uniform"],
        default="gait",
        help="space the frames over those that show a whole walker (the default), or over all",
    )
    convert.add_argument("--frames", type=count, default=6, metavar="N", help="frames to sample from a walk (6)")
    convert.set_defaults(work=_convert)

    about = "run a trained classifier on videos or frames"
    predict = commands.add_parser("predict", help=about, description=about)
    predict.add_argument("model", type=Path, metavar="SAVED_MODEL", help="a fit's saved_model folder")
    predict.add_argument(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="a video, image, folder of frames, .pkl, or tree of those"
    )
    predict.add_argument("--json", action="store_true", help="print one JSON list, with every class's probability")
    predict.set_defaults(work=_predict)

    arguments = parser.parse_args(argv)
    with command():
        arguments.work(arguments)


def _convert(arguments: argparse.Namespace) -> None:
    from gaitkeras.data.conversion import convert

    metadata = convert(arguments.source, arguments.data, arguments.sampling, arguments.frames)
    print(f"Wrote {arguments.data}: {metadata.summary()}")


def _predict(arguments: argparse.Namespace) -> None:
    from gaitkeras.errors import GaitError
    from gaitkeras.prediction import Prediction, each_prediction

    predictions, faults = [], []
    for outcome in each_prediction(arguments.model, arguments.inputs):
        if not isinstance(outcome, Prediction):
            faults.append(f"{outcome.path}: {outcome.reason}")
        elif arguments.json:
            predictions.append(asdict(outcome))
        else:
            print(f"{outcome.input}\t{outcome.label}\t{outcome.probabilities[outcome.label]:.3f}", flush=True)
    if arguments.json:
        print(json.dumps(predictions, indent=2))
    if faults:
        raise GaitError("\nerror: ".join(faults))

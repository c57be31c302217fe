"""The `gaitkeras` command's arguments. `subcommands` does the work, so that `--help` is instant."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from gaitkeras import __version__
from gaitkeras._support.command import Parser, add_beam_option, command, count, rate
from gaitkeras.cli import subcommands
from gaitkeras.protocols.closed_set.options import add_encoder_options
from gaitkeras.vit.presets import EXPORT_FORMATS

INPUT = "a video, a folder of one walk's frames or masks, a .pkl, or a tree of those"


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="gaitkeras", description="Recognise people by their walk.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, work, add_arguments, about in (
        ("enroll", subcommands.enroll, _enroll, "add a person's walks to a gallery"),
        ("identify", subcommands.identify, _identify, "name each walker, or say unknown"),
        ("verify", subcommands.verify, _verify, "tell whether two walks are one person's"),
        ("list", subcommands.list_people, _list, "list the people in a gallery"),
        ("forget", subcommands.forget, _forget, "erase a person from a gallery"),
        ("embed", subcommands.embed, _embed, "write a unit vector for each walk"),
        ("train", subcommands.train, _train, "train an encoder on your own people"),
        ("convert", subcommands.convert, _convert, "convert a folder or archive of walks to TFRecords"),
        ("predict", subcommands.predict, _predict, "run a trained classifier on videos or frames"),
        ("inspect", subcommands.inspect, _inspect, "show a data set's counts, gaps and a contact sheet"),
        ("export", subcommands.export, _export, "write a model as a SavedModel, ONNX or LiteRT"),
        ("doctor", subcommands.doctor, lambda _: None, "say what hardware, precision and weights a run would use"),
    ):
        subparser = commands.add_parser(name, help=about, description=about)
        add_arguments(subparser)
        subparser.set_defaults(work=work)
    arguments = parser.parse_with_beam(argv)
    with command(any_backend=arguments.work is subcommands.train):
        arguments.work(arguments)


def _inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help=INPUT)


def _gallery(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gallery", type=Path, required=True, metavar="FILE", help="the enrolled people")


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a trained encoder's folder (default: the packaged one)")


def _deciding(parser: argparse.ArgumentParser) -> None:
    _model(parser)
    parser.add_argument(
        "--false-accept-rate", type=rate, metavar="SHARE", help="how often a stranger may be accepted (default: 0.01)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _enroll(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    _inputs(parser)
    _gallery(parser)
    _model(parser)
    parser.add_argument("--track", type=count, nargs="+", default=(), metavar="N", help="which of a clip's walks")


def _identify(parser: argparse.ArgumentParser) -> None:
    _inputs(parser)
    _gallery(parser)
    _deciding(parser)
    parser.add_argument("--render", type=Path, metavar="OUT.mp4", help="write the video with boxes and names")


def _verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A", help="one walk")
    parser.add_argument("second", type=Path, metavar="B", help="another")
    _deciding(parser)


def _list(parser: argparse.ArgumentParser) -> None:
    _gallery(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON list")


def _forget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    _gallery(parser)


def _embed(parser: argparse.ArgumentParser) -> None:
    _inputs(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz")
    _model(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a converted data set, or what `convert` takes")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the folder to make, or to resume")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--start", default="packaged", metavar="MODEL", help="the first weights (default: packaged)")
    start.add_argument("--from-scratch", action="store_true", help="start from no weights")
    add_encoder_options(parser)


def _convert(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a folder or archive of walks, or a manifest CSV")
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder to make")
    parser.add_argument(
        "--sampling",
        choices=["gait", "uniform"],
        default="gait",
        help="space the frames over those that show a whole walker (the default), or over all",
    )
    parser.add_argument("--frames", type=count, default=6, metavar="N", help="frames to sample from a walk (6)")
    add_beam_option(parser)


def _inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a converted data set")
    parser.add_argument("--sheet", type=Path, metavar="FILE.png", help="default: DATA-sheet.png, in this folder")


def _export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a fit's folder, an encoder's folder, or the word packaged")
    parser.add_argument("--format", choices=EXPORT_FORMATS, default="savedmodel", help="default: savedmodel")
    parser.add_argument("--out", type=Path, metavar="PATH", help="default: MODEL-export, in this folder")
    parser.add_argument("--weights", help="where a ViT's pretrained weights are, if they have moved")


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="SAVED_MODEL", help="a fit's saved_model folder")
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help=f"an image, {INPUT}")
    parser.add_argument("--json", action="store_true", help="print one JSON list, with every class's probability")

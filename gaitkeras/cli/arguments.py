"""The arguments that several commands share."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from gaitkeras._support.command import Parser, rate

# The part of the parser to which each command is added.
Commands: TypeAlias = "_SubParsersAction[Parser]"
INPUT_HELP = "a video, a folder of one walk's frames or masks, a file of arrays, or a tree of those"


def add_command(
    commands: Commands, name: str, handler: Callable[[Namespace], None], about: str, any_backend: bool = False
) -> ArgumentParser:
    """Add a command, and return its parser. With `any_backend`, it runs on the Keras back end that the user chose."""
    parser = commands.add_parser(name, help=about, description=about)
    parser.set_defaults(handler=handler, any_backend=any_backend)
    return parser


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help=INPUT_HELP)
    add_fps(parser)


def add_fps(parser: ArgumentParser) -> None:
    parser.add_argument("--fps", type=rate, help="the frames a second of folders and arrays (default: by the stride)")


def add_gallery(parser: ArgumentParser) -> None:
    parser.add_argument("--gallery", type=Path, required=True, metavar="FILE", help="the enrolled people")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="packaged (the default), free, or a trained encoder's folder")

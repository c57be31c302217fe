"""Fill the feature cache, on this machine or on Apache Beam.

python -m pipelines.extract_features DATA --model vit-b16 [--runner RUNNER BEAM_OPTIONS...]
"""

from collections.abc import Sequence
from pathlib import Path

import gaitkeras
from gaitkeras._support.command import Parser, add_beam_option, command
from gaitkeras.protocols.closed_set.options import add_options
from gaitkeras.vit.presets import BACKBONES


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(description="Computes a frozen ViT's features, which the experiments then find in the cache.")
    parser.add_argument("data", type=Path, metavar="DATA", help="a converted data set")
    parser.add_argument("--model", choices=BACKBONES, default="vit-b16", help="default: vit-b16")
    parser.add_argument("--views", type=int, nargs="+", metavar="ANGLE", help="default: all")
    add_options(parser, {"weights": None, "precision": "auto"})
    add_beam_option(parser)
    given = parser.parse_with_beam(argv)
    with command():
        print(f"The features are in {gaitkeras.extract_features(**vars(given))}")


if __name__ == "__main__":
    main()

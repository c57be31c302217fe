"""The field's standard protocol: train the encoder on subjects 001–074, and name 075–124 across views.

    python -m experiments.standard_protocol --data DATA                     trains, then scores
    python -m experiments.standard_protocol --data DATA --model packaged    only scores

docs/encoder.md has the table and the time.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gaitkeras._support.command import Parser, command
from gaitkeras.protocols.closed_set.options import add_encoder_options, add_options

if TYPE_CHECKING:
    from gaitkeras.reporting.results import Results


def run(
    data: Path | str | None = None,
    out: Path | str | None = None,
    model: Path | str | None = None,
    split: Path | str | None = None,
    validate: bool = False,
    steps: int | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    seed: int = 0,
) -> "Results":
    """Run or resume the protocol. The arguments are the command's options."""
    from gaitkeras.protocols.open_set import OpenSetRun

    planned = OpenSetRun.plan(data, split, validate, model)
    return planned.score(model, out) if model else planned.train_and_score(out, steps, lr, batch_size, seed)


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(description="Trains the walk encoder on some people, and names others across views.")
    add_options(parser, {"data": None, "out": None})
    parser.add_argument("--model", help="score this encoder's folder, or the word packaged, instead of training")
    parser.add_argument("--split", type=Path, metavar="JSON", help="OpenGait's file of TRAIN_SET and TEST_SET")
    parser.add_argument("--validate", action="store_true", help="test on the last sixth of the training subjects")
    add_encoder_options(parser)
    arguments = parser.parse_args(argv)
    with command():
        print(run(**vars(arguments)))


if __name__ == "__main__":
    main()

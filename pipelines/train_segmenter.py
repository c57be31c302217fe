"""Train the person segmenter's two networks. docs/segmenter.md says where the pictures come from.

python -m pipelines.train_segmenter --people FOLDER --scenes FOLDER --objects FOLDER --out RUN
"""

from collections.abc import Sequence
from pathlib import Path

from gaitkeras._support.command import Parser, command, count


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(description="Trains the networks that find and mask people in video. The same command resumes.")
    for name, holds in (
        ("people", "photographs of one person each, as NAME.jpg beside its labels in NAME.png"),
        ("scenes", "JPEG pictures that show nobody"),
        ("objects", "PNG cut-outs of things and animals, with alpha"),
        ("out", "the folder to make, or to resume"),
    ):
        parser.add_argument(f"--{name}", type=Path, required=True, metavar="FOLDER", help=holds)
    parser.add_argument("--mask-steps", type=count, default=10_000, metavar="N", help="default: 10,000")
    parser.add_argument("--proposal-steps", type=count, default=3_500, metavar="N", help="default: 3,500")
    parser.add_argument(
        "--precision",
        choices=["float32", "mixed_bfloat16"],
        default="float32",
        help="mixed_bfloat16 is faster on a processor that has it (default: float32)",
    )
    given = parser.parse_args(argv)
    with command():
        from gaitkeras.segmenter_training.train import train_segmenter

        folders = given.people, given.scenes, given.objects, given.out
        train_segmenter(*folders, given.mask_steps, given.proposal_steps, given.precision)
        print(f"Wrote masks.onnx and proposals.onnx in {given.out}")


if __name__ == "__main__":
    main()

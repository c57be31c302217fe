"""Draw synthetic walkers in CASIA-B's layout, with all ten takes from all 11 views.

python -m pipelines.demo_data FOLDER [--subjects 8]
"""

from collections.abc import Sequence
from pathlib import Path

from gaitkeras._support.command import Parser, command, count
from gaitkeras.errors import printable
from gaitkeras.walks import TAKES


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(description="Draws synthetic walkers as silhouettes in CASIA-B's layout.")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the folder to make")
    parser.add_argument("--subjects", type=count, default=8, metavar="N", help="people to draw (8)")
    parser.add_argument("--frames", type=count, default=30, metavar="N", help="frames in a walk (30)")
    arguments = parser.parse_args(argv)
    with command():
        from gaitkeras.datasets.demo import write_walkers
        from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE

        takes = [(condition, take) for condition, last in TAKES.items() for take in range(1, last + 1)]
        write_walkers(arguments.folder, arguments.subjects, takes, frames=arguments.frames)
        print(f"Wrote {printable(str(arguments.folder))}. {SYNTHETIC_NOTICE}")


if __name__ == "__main__":
    main()

"""Make the encoders that come with gaitkeras. It needs the `simulator` extra, and the same command resumes it.

python -m pipelines.package_encoders --data DATA --casia-a FOLDER --kth FOLDER --out RUN
"""

from collections.abc import Sequence
from pathlib import Path

from gaitkeras._support.command import Parser, command
from gaitkeras.errors import GaitError, printable


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(description="Trains, whitens and calibrates the encoders `packaged` and `free`.")
    parser.add_argument("--data", type=Path, required=True, help="CASIA-B, converted")
    parser.add_argument("--casia-a", type=Path, required=True, metavar="FOLDER", help="masks, as fyc/00_1/*.png")
    parser.add_argument("--kth", type=Path, required=True, metavar="FOLDER", help="videos, as 01/d1_1.mp4")
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="the folder to make, or to resume")
    given = parser.parse_args(argv)
    with command():
        from gaitkeras.datasets.casia_b import CASIA_B
        from gaitkeras.datasets.data_set import DataSet
        from gaitkeras.datasets.metadata import Metadata
        from gaitkeras.packaging.encoders import package
        from gaitkeras.training.onednn import prefer_onednn

        prefer_onednn()
        data = DataSet.converted(given.data, Metadata.load(given.data))
        if data.benchmark is not CASIA_B or not set(CASIA_B.split.train) <= {walk.subject for walk in data.walks}:
            raise GaitError(f"{given.data} lacks some of CASIA-B's subjects 001–074: convert the whole download")
        package(data, given.casia_a, given.kth, given.out)
        print(f"Wrote {printable(str(given.out))}")


if __name__ == "__main__":
    main()

"""The packaged calibration on people of KTH whom it was not fitted to.

    python -m benchmarks.calibration --casia-a FOLDER --kth FOLDER --run RUN

RUN is the folder that `pipelines.package_encoders` made. The calibration is fitted again as it is there, but to half of
KTH's people, and probed by the other half. Then the halves change places.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_video import named
from gaitkeras._support.command import Parser, command
from gaitkeras.datasets.small_sets import SmallSet
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.packaging.branches import Pool
from gaitkeras.packaging.encoders import HELD_OUT, held_out_scenes
from gaitkeras.packaging.scenes import casia_a_scenes, fitted_to, kth_scenes


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--casia-a", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--kth", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--run", type=Path, required=True)
    given = parser.parse_args()
    with command():
        embed, kth = load_embedder(given.run / "packaged", threads=1), SmallSet.kth(given.kth)
        casia_a = casia_a_scenes(SmallSet.casia_a(given.casia_a), embed)
        held_out = held_out_scenes(StoredEncoder.load(given.run / HELD_OUT), Pool.opened(given.run))
        scenes, halves, tables = kth_scenes(kth, embed), np.array_split(np.unique(kth.people), 2), []
        for fitted, probing in (halves, halves[::-1]):
            calibration = fitted_to(casia_a, [*held_out, *(scene.among(fitted) for scene in scenes.values())])
            tables.append(named({name: scene.probed_by(probing) for name, scene in scenes.items()}, calibration))
            print(f"Probes of people {probing[0]}–{probing[-1]}", tables[-1].round(1), sep="\n")
        print("Both halves", pd.concat(tables).groupby(level=[0, 1], sort=False).mean().round(1), sep="\n")


if __name__ == "__main__":
    main()

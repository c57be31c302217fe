"""The encoder on another camera, which nothing was trained or calibrated on.

    python -m benchmarks.casia_a FOLDER

FOLDER holds CASIA-A's silhouettes, as `fyc/00_1/*.png`. Takes 1 and 2 are the gallery, and 3 and 4 the probes.
"""

from pathlib import Path

import cv2
import joblib
import numpy as np
import pandas as pd

from benchmarks.strangers import open_set_rates
from gaitkeras._support.command import Parser, command
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.evaluation.retrieval import mean_silhouette
from gaitkeras.media.sources import without_faults
from gaitkeras.vision.reading import input_tracks


def read(folder: Path) -> np.ndarray:
    """Return a walk's silhouettes. Noise in these masks can make a second, shorter track."""
    cv2.setNumThreads(1)
    return max((track.silhouettes for track in without_faults(input_tracks([folder]))), key=len)


def errors(walks: pd.DataFrame, vectors: np.ndarray) -> int:
    """Count the probes whose nearest walk in their direction is another's."""
    wrong = 0
    for _, rows in walks.groupby("direction"):
        gallery, probes = rows[rows["take"] <= 2], rows[rows["take"] > 2]
        distances = np.linalg.norm(vectors[probes.index, None] - vectors[gallery.index], axis=-1)
        answers = gallery["subject"].to_numpy()[distances.argmin(1)]
        wrong += (answers != probes["subject"]).sum()
    return wrong


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--model")
    given = parser.parse_args()
    with command():
        embed, folders = load_embedder(given.model), sorted(given.folder.glob("*/*_[1-4]"))
        names = [(folder.parent.name, folder.name[:-2], int(folder.name[-1])) for folder in folders]
        walks = pd.DataFrame(names, columns=["subject", "direction", "take"])
        true = joblib.Parallel(-1)(map(joblib.delayed(read), folders))
        vectors = {
            "mean silhouette": np.stack([mean_silhouette(walk) for walk in true]),
            "encoder": np.stack([embed(walk) for walk in true]),
        }
        for name, rows in vectors.items():
            print(f"{name}: {errors(walks, rows)} errors in {(walks['take'] > 2).sum()} probes")
        for direction, rows in walks.groupby("direction"):
            for size in (1, 3, rows["subject"].nunique() // 2):
                gallery, probes = rows[rows["take"] <= 2], rows[rows["take"] > 2]
                rates = open_set_rates(vectors["encoder"], gallery, probes, size, embed.calibration.people)
                print(f"{direction}°, {size} enrolled: " + ", ".join(f"{k} {v:.1f}%" for k, v in rates.items()))


if __name__ == "__main__":
    main()

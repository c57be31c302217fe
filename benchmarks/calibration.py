"""Strangers' scores under CASIA-B's camera and two simulated ones: the source of `recognition.threshold`'s constants.

python -m experiments.standard_protocol --data DATA --split benchmarks/halves.json --steps 4000 --out held-out
python -m benchmarks.calibration --data DATA --model held-out/encoder

That split trains on subjects 001–037. The rest of 001–074 are scored here; the test subjects have no part.
"""

from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.strangers import by_gallery_size
from gaitkeras._support.command import Parser, command
from gaitkeras.datasets.casia_b import CASIA_B
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.errors import GaitError
from gaitkeras.vision.quality import MIN_WALK_FRAMES
from gaitkeras.walks import GALLERY_TAKES

VIEWS = (0, 54, 90)
# How far the middle rows move, how much wider bodies are, and the grey level at which the edge is cut.
CAMERAS = {"CASIA-B": None, "high, wide and thick": (2.5, 1.1, 90), "low, narrow and thin": (-2, 0.95, 185)}


def seen_by(walk: np.ndarray, bend: float, width: float, edge: float) -> np.ndarray:
    rows, columns = np.mgrid[:64, :64].astype(np.float32)
    columns, rows = 32 + (columns - 32) / width, rows - bend * np.sin(rows / 63 * np.pi)
    moved = [cv2.GaussianBlur(cv2.remap(frame, columns, rows, cv2.INTER_LINEAR), (3, 3), 0) for frame in walk]
    return ((np.array(moved, float) - edge) * 2.5 + 128).clip(0, 255).astype(np.uint8)


def report(camera: str, walks: pd.DataFrame, vectors: np.ndarray, trained_on: int) -> None:
    others = []
    for _, rows in walks.groupby("view"):
        gallery, probes = rows[rows["take"] <= GALLERY_TAKES], rows[rows["take"] > GALLERY_TAKES]
        scores = pd.DataFrame(np.arctanh(vectors[gallery.index] @ vectors[probes.index].T))
        best = scores.groupby(gallery["subject"].to_numpy()).max()
        others.append(best.mask(best.index.to_numpy()[:, None] == probes["subject"].to_numpy()))
    table = pd.concat(others, axis=1)
    print(f"{camera}: level {table.mean().mean():.2f}, spread {table.var(ddof=0).mean() ** 0.5:.3f}")
    rates = by_gallery_size(walks, vectors, trained_on).drop(columns="view")
    print(rates.groupby(["apart", "enrolled"]).mean().round(2))


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", required=True)
    given = parser.parse_args()
    with command():
        from gaitkeras.datasets.records import read_silhouettes

        embed = load_embedder(given.model)
        held_out = set(CASIA_B.split.train) - {name for past in embed.lineage.generations for name in past.subjects}
        if not held_out:
            raise GaitError(f"{given.model} has seen all of subjects 001–074: train it on some of them")
        walks = Metadata.load(given.data).walks
        wanted = [walk for walk in walks if walk.subject in held_out and walk.condition == "nm"]
        for name, camera in CAMERAS.items():
            seen = read_silhouettes(given.data, [walk for walk in wanted if walk.view in VIEWS or not camera])
            found = {
                walk: embed(seen_by(frames, *camera) if camera else frames)
                for walk, frames in seen
                if len(frames) >= MIN_WALK_FRAMES
            }
            report(name, pd.DataFrame(map(asdict, found)), np.stack(list(found.values())), embed.calibration.people)


if __name__ == "__main__":
    main()

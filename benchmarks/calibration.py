"""Strangers' scores under CASIA-B's camera and two simulated ones: the source of `recognition.threshold`'s constants.

python -m experiments.standard_protocol --data DATA --validate --steps 1500 --out held-out
python -m benchmarks.calibration --data DATA --model held-out/encoder
"""

from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gaitkeras.command import Parser, command
from gaitkeras.data.metadata import Metadata
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.subjects import SubjectSplit
from gaitkeras.kernels.embedder import Embedder
from gaitkeras.walks import GALLERY_TAKES

VIEWS = (0, 54, 90)
# How far the middle rows move, how much wider bodies are, and the grey level at which the edge is cut.
CAMERAS = {"CASIA-B": None, "high, wide and thick": (2.5, 1.1, 90), "low, narrow and thin": (-2, 0.95, 185)}


def seen_by(walk: np.ndarray, bend: float, width: float, edge: float) -> np.ndarray:
    rows, columns = np.mgrid[:64, :64].astype(np.float32)
    columns, rows = 32 + (columns - 32) / width, rows - bend * np.sin(rows / 63 * np.pi)
    moved = [cv2.GaussianBlur(cv2.remap(frame, columns, rows, cv2.INTER_LINEAR), (3, 3), 0) for frame in walk]
    return ((np.array(moved, float) - edge) * 2.5 + 128).clip(0, 255).astype(np.uint8)


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", required=True)
    given = parser.parse_args()
    with command():
        from gaitkeras.data.records import read_silhouettes

        encoder, held_out = StoredEncoder.load(given.model), SubjectSplit.standard().validation().test
        if set(held_out) & set(encoder.training["subjects"]):
            raise GaitError(f"{given.model} has seen subjects 063–074: train it with --validate")
        embed, walks = Embedder(encoder), Metadata.load(given.data).walks
        wanted = [walk for walk in walks if walk.subject in held_out and walk.condition == "nm" and walk.view in VIEWS]
        found = {walk: frames for walk, frames in read_silhouettes(given.data, wanted) if len(frames) >= 20}
        table = pd.DataFrame(map(asdict, found))
        for name, camera in CAMERAS.items():
            vectors = np.stack([embed(seen_by(walk, *camera) if camera else walk) for walk in found.values()])
            for view, rows in table.groupby("view"):
                gallery, probes = rows[rows["take"] <= GALLERY_TAKES], rows[rows["take"] > GALLERY_TAKES]
                scores = pd.DataFrame(np.arctanh(vectors[gallery.index] @ vectors[probes.index].T))
                best = scores.groupby(gallery["subject"].to_numpy()).max()
                others = best.mask(best.index.to_numpy()[:, None] == probes["subject"].to_numpy())
                print(
                    f"{name}, {view}°: level {others.mean().mean():.2f}, spread {others.var(ddof=0).mean() ** 0.5:.3f}"
                )


if __name__ == "__main__":
    main()

"""The encoder and the video front end on another camera, which nothing was trained or calibrated on.

    python -m benchmarks.casia_a FOLDER

FOLDER holds CASIA-A's silhouettes, as `fyc/00_1/*.png`. Takes 1 and 2 are the gallery, and 3 and 4 the probes.
"""

import tempfile
from pathlib import Path

import cv2
import joblib
import numpy as np
import pandas as pd
from gaitkeras.vision.foreground import walker_mask
from gaitkeras.vision.scene import with_scenes

from gaitkeras.datasets.filming import film, write_video
from benchmarks.strangers import open_set_rates
from gaitkeras._support.command import Parser, command
from gaitkeras.encoder.embedder import Embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.evaluation.retrieval import mean_silhouette
from gaitkeras.media.footage import OpenClip
from gaitkeras.media.sources import input_clips, without_faults
from gaitkeras.vision.reading import Track, input_tracks


def read(folder: Path, seed: int) -> tuple[np.ndarray, np.ndarray | None, float]:
    """Return a walk's silhouettes from its masks, those from video drawn of it, and the masks' mean IoU."""
    cv2.setNumThreads(1)
    masks = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in sorted(folder.glob("*.png"))]
    true = max(without_faults(input_tracks([folder])), key=lambda track: len(track.frames))
    with tempfile.TemporaryDirectory() as scratch:
        video = write_video(Path(scratch) / "walk.mp4", film(masks, seed))
        tracks = [track.silhouettes for track in input_tracks([video]) if isinstance(track, Track)]
        with OpenClip(next(input_clips([video]))) as opened:
            pairs = list(zip(with_scenes(opened.footage()()), masks, strict=True))[::5]
    found = [(walker_mask(*seen) > 0, mask > 0) for seen, mask in pairs if mask.any()]
    overlap = np.mean([(ours & theirs).sum() / (ours | theirs).sum() for ours, theirs in found])
    return true.silhouettes, max(tracks, key=len, default=None), overlap


def errors(walks: pd.DataFrame, vectors: np.ndarray) -> int:
    """Count the probes whose nearest walk in their direction is another's. A walk with no vector is wrong."""
    wrong = 0
    for _, rows in walks.groupby("direction"):
        gallery, probes = rows[rows["take"] <= 2], rows[rows["take"] > 2]
        distances = np.linalg.norm(vectors[probes.index, None] - vectors[gallery.index], axis=-1)
        answers = gallery["subject"].to_numpy()[np.nan_to_num(distances, nan=np.inf).argmin(1)]
        wrong += ((answers != probes["subject"]) | np.isnan(distances).all(1)).sum()
    return wrong


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--model")
    given = parser.parse_args()
    with command():
        encoder = StoredEncoder.load(given.model)
        embed, folders = Embedder(encoder), sorted(given.folder.glob("*/*_[1-4]"))
        names = [(folder.parent.name, folder.name[:-2], int(folder.name[-1])) for folder in folders]
        walks = pd.DataFrame(names, columns=["subject", "direction", "take"])
        jobs = (joblib.delayed(read)(folder, seed) for seed, folder in enumerate(folders))
        true, filmed, overlaps = zip(*joblib.Parallel(-1)(jobs), strict=True)
        nothing = np.full(encoder.design.size, np.nan, np.float32)
        vectors = {
            "mean silhouette, true masks": np.stack([mean_silhouette(walk) for walk in true]),
            "encoder, true masks": np.stack([embed(walk) for walk in true]),
            "encoder, drawn video": np.stack([nothing if walk is None else embed(walk) for walk in filmed]),
        }
        for name, rows in vectors.items():
            print(f"{name}: {errors(walks, rows)} errors in {(walks['take'] > 2).sum()} probes")
        print(f"Drawn video: mask IoU {np.mean(overlaps):.3f}; {sum(walk is None for walk in filmed)} gave no track")
        for direction, rows in walks.groupby("direction"):
            for size in (1, 3, rows["subject"].nunique() // 2):
                gallery, probes = rows[rows["take"] <= 2], rows[rows["take"] > 2]
                rates = open_set_rates(vectors["encoder, true masks"], gallery, probes, size, encoder.people)
                print(f"{direction}°, {size} enrolled: " + ", ".join(f"{k} {v:.1f}%" for k, v in rates.items()))


if __name__ == "__main__":
    main()

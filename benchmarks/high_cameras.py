"""Rank-1 under a camera that looks down: on SIMULATED people, and on one real video. It needs the `simulator` extra.

    python -m benchmarks.high_cameras [--mot PETS09-S2L1.mp4] [--model MODEL...]

docs/encoder.md has the method and the figures.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.real_video import ON_PERSON, corners, overlaps, tracks_of
from gaitkeras._support.command import Parser, command
from gaitkeras.encoder.cohort import embedded
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.simulation.camera import Camera
from gaitkeras.simulation.people import filmed
from gaitkeras.vision.track_files import mot_rows

PEOPLE, FRAMES, SEED = 100, 50, 2
VIEWS, ELEVATIONS, CHEST_HEIGHT, DISTANCE = (45, 90), (20, 30, 40), 3, 7


def pieces_of(video: Path) -> dict[int, list[np.ndarray]]:
    """Cut each track's walk into pieces of FRAMES frames, and give them to the true person whom it mostly covers."""
    truth, pieces = np.loadtxt(video.with_suffix(".txt"), delimiter=","), defaultdict(list)
    for track in sorted((track for track in tracks_of(video) if not track.problem), key=lambda track: track.seconds):
        covered = []
        for row in mot_rows(track):
            true = truth[truth[:, 0] == row[0]]
            covered += true[overlaps(corners(true), corners(row[None]))[:, 0] >= ON_PERSON, 1].astype(int).tolist()
        ends = range(FRAMES, len(track.silhouettes) + 1, FRAMES) if covered else ()
        for end in ends:
            pieces[np.bincount(covered).argmax()].append(track.silhouettes[end - FRAMES : end])
    return pieces


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--mot", type=Path, metavar="VIDEO", help="beside its true tracks, VIDEO.txt")
    parser.add_argument("--model", nargs="+", default=["packaged", "free"])
    given = parser.parse_args()
    with command():
        heights = (CHEST_HEIGHT, *ELEVATIONS)
        cameras = [Camera(view, height, DISTANCE) for height in heights for view in VIEWS]
        walks = np.stack(list(filmed(PEOPLE, cameras, FRAMES, SEED)), 1).reshape(-1, FRAMES, 64, 64)
        pieces = pieces_of(given.mot) if given.mot else {}
        for model in given.model:
            embed = load_embedder(model, threads=1)
            gallery, *probes = embedded(embed, walks).reshape(len(heights), len(VIEWS), PEOPLE, -1)
            right = [(vectors @ gallery.transpose(0, 2, 1)).argmax(2) == np.arange(PEOPLE) for vectors in probes]
            ranks = {height: round(100 * float(one.mean()), 1) for height, one in zip(ELEVATIONS, right, strict=True)}
            print(f"{model}, {PEOPLE} SIMULATED people, by degrees above: {ranks}")
            if pieces:
                vectors = [embedded(embed, own) for own in pieces.values()]
                first = np.stack([own[0] for own in vectors])
                hits = np.concatenate([(own[1:] @ first.T).argmax(1) == at for at, own in enumerate(vectors)])
                print(f"{model}, {given.mot.stem}: {hits.mean():.1%} of {len(hits)} pieces, among {len(first)} people")


if __name__ == "__main__":
    main()

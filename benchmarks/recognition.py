"""What somebody with a video waits for. Run it with nothing else running.

    python -m benchmarks.recognition [--walker VIDEO] [--crowd VIDEO] [--mediapipe PYTHON] [--long]

The other sizes and lengths are made from the walker's clip, which is drawn if none is given.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

import gaitkeras
from benchmarks import inputs
from benchmarks.measuring import run_module, timed
from gaitkeras._support.command import Parser, command
from gaitkeras.datasets.filming import write_video
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.encoder.stored import PACKAGED
from gaitkeras.errors import IncompleteResults
from gaitkeras.media.footage import Footage
from gaitkeras.media.sources import single_clip

REPEATS = 40
ROUNDS = 3
WALK_LENGTHS = (40, 80, 300)
SECONDS = 20


def frames_of(video: Path) -> Iterator[np.ndarray]:
    return (frame.image for frame in Footage(single_clip(video)).frames())


def looped(frames: list[np.ndarray], path: Path, seconds: float, size: tuple[int, int], rate: int = 30) -> Path:
    """Play 30-a-second frames forward and backward, so that the walker never jumps."""
    resized = [cv2.resize(frame, size) for frame in frames]
    repeated = (frame for frame in cycle(resized + resized[::-1]) for _ in range(rate // 30))
    return write_video(path, islice(repeated, round(seconds * rate)), rate)


def five_abreast(frames: list[np.ndarray]) -> list[np.ndarray]:
    """Tile five copies of a clip, each at another moment, at a third of their size."""
    small = [cv2.resize(frame, (320, 180), interpolation=cv2.INTER_AREA) for frame in frames]
    both_ways, tiled = small + small[::-1], []
    for index in range(len(frames)):
        tiles = [both_ways[index + 7 * place] for place in range(5)] + [0 * small[0]] * 4
        tiled.append(np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)]))
    return tiled


def compare(name: str, video: Path, mediapipe: Path | None = None) -> None:
    def embed() -> int:
        try:
            return len(gaitkeras.embed(video))
        except IncompleteResults:
            return 0

    decoding, times = timed(lambda: [frame.time for frame in Footage(single_clip(video)).frames()])
    ours, walks = timed(embed)
    line = f"{name}: {len(times) / ours:.0f} frames a second, {times[-1] / ours:.1f}× real time, {walks} walks"
    line += f"; decoding alone {len(times) / decoding:.0f}"
    if mediapipe:
        loop = [mediapipe, Path(__file__).with_name("mediapipe_loop.py"), video]
        theirs = float(subprocess.run(loop, capture_output=True, check=True).stdout)
        line += f"; MediaPipe {len(times) / theirs:.0f}, so {theirs / ours:.1f}×"
    print(line)


def encoder_speeds(walk: np.ndarray) -> dict[str, int]:
    """The packaged encoders take turns, and each keeps its best round."""
    embedders, seconds = {name: load_embedder(name) for name in PACKAGED}, dict.fromkeys(PACKAGED, np.inf)
    for name, embed in list(embedders.items()) * ROUNDS:
        seconds[name] = min(seconds[name], timed(partial(list, map(embed, [walk] * REPEATS)))[0])
    return {name: round(REPEATS / taken) for name, taken in seconds.items()}


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--walker", type=Path, metavar="VIDEO", help="one walker, at 30 frames a second")
    parser.add_argument("--crowd", type=Path, nargs="+", default=[], metavar="VIDEO", help="timed as they are")
    parser.add_argument("--mediapipe", type=Path, metavar="PYTHON", help="an interpreter that has MediaPipe 0.10.21")
    parser.add_argument("--long", action="store_true", help="also compare memory on videos of 1 and 10 minutes")
    given = parser.parse_args()
    with command(), tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        video, gallery = folder / "video.mp4", ["--gallery", inputs.gallery(folder / "small", 1)]
        frames = list(frames_of(given.walker or inputs.crossings(folder, 4)))
        print("Real footage" if given.walker else "SYNTHETIC walkers")
        gaitkeras.embed(looped(frames, video, 4, (960, 540)))
        print("identify, 4 s at 960×540:", run_module("gaitkeras", "identify", video, *gallery))
        print("list:", run_module("gaitkeras", "list", *gallery), "\n--help:", run_module("gaitkeras", "--help"))
        compare("One walker, 960×540", looped(frames, video, SECONDS, (960, 540)), given.mediapipe)
        compare("One walker, 1920×1080 at 60", looped(frames, video, SECONDS / 2, (1920, 1080), 60), given.mediapipe)
        compare("Five walkers, 960×540", looped(five_abreast(frames), video, SECONDS, (960, 540)))
        # The median of a fixed camera's frames is its empty scene, and a sensor's noise goes on top.
        scene, random = np.median(frames[::5], 0), np.random.default_rng(0)
        empty = [(scene + random.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8) for _ in range(10)]
        compare("Nobody, 960×540", looped(empty, video, 3 * SECONDS, (960, 540)))
        for crowd in given.crowd:
            compare(crowd.name, crowd)
        for minutes in (1, 10) if given.long else ():
            looped(frames, video, 60 * minutes, (320, 180))
            print(f"identify, {minutes} min at 320×180:", run_module("gaitkeras", "identify", video, *gallery))
        recogniser = gaitkeras.Recogniser(inputs.gallery(folder / "large", 100_000))
        walk = next(inputs.aligned_walks(folder))
        vector = recogniser.embed(walk)
        print(f"One search among 100,000 walks: {timed(lambda: recogniser.search(vector))[0]:.3f} s")
        for length in WALK_LENGTHS:
            print(f"Walks of {length} frames a second:", encoder_speeds(np.resize(walk, (length, *walk.shape[1:]))))


if __name__ == "__main__":
    main()

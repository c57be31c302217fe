"""The speed of the encoder, of video and of the gallery, on drawn walkers.

python -m benchmarks.recognition [--long]
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import psutil

import gaitkeras
from benchmarks.filming import film, write_video
from gaitkeras.command import Parser, command
from gaitkeras.data.synthetic import Walker
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.kernels.embedder import Embedder
from gaitkeras.vision.silhouettes import align

GALLERY_WALKS, WALKS_EACH = 100_000, 4


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - started) / repeats


def run(*arguments: object) -> str:
    """Time a command in a fresh process."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "gaitkeras", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return f"{time.perf_counter() - started:.2f} s, {peak / 1e6:.0f} MB, exit {process.returncode}"


def video(path: Path, size: tuple[int, int], rate: int, length: float) -> Path:
    """Somebody crosses the whole view every four seconds."""
    poses = Walker.from_seed(1).walk("nm", 90, 1, 50)
    width = round(240 * size[0] / size[1])
    masks = np.zeros((100, 240, width + 200), np.uint8)
    for index, (mask, pose) in enumerate(zip(masks, cycle(poses), strict=False)):
        left = round(width * (1 - index / 100))
        mask[20:220, left : left + 200] = 255 * (cv2.resize(align(pose), (200, 200)) > 127)
    frames = [cv2.resize(frame, size) for frame in film(masks[..., 100:-100].copy(), 3)]
    retimed = [frames[index * 25 // rate] for index in range(4 * rate)]
    return write_video(path, islice(cycle(retimed), round(length * rate)), rate)


def plain_opencv(path: Path) -> None:
    """The usual first step alone: background subtraction on each whole frame."""
    capture, subtractor = cv2.VideoCapture(str(path)), cv2.createBackgroundSubtractorMOG2()
    while (frame := capture.read()[1]) is not None:
        subtractor.apply(frame)


def fill(gallery: Path, encoder: StoredEncoder) -> None:
    """Add random vectors: embedding so many walks would take half an hour."""
    random = np.random.default_rng(0)
    with closing(sqlite3.connect(gallery)) as database, database:
        for walk in range(100, 100 + GALLERY_WALKS):
            person = walk // WALKS_EACH
            vector = random.standard_normal(encoder.design.size, np.float32) / encoder.design.size**0.5
            database.execute("INSERT OR IGNORE INTO people VALUES (?, ?, ?)", (person, str(person), str(person)))
            database.execute("INSERT INTO walks VALUES (?, ?, ?, '')", (walk, person, str(walk)))
            database.execute("INSERT INTO vectors VALUES (?, ?, ?)", (walk, encoder.fingerprint, vector.astype("<f2")))


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also compare memory on videos of 3 and 30 minutes")
    given = parser.parse_args()
    with command(), tempfile.TemporaryDirectory() as scratch:
        folder, encoder = Path(scratch), StoredEncoder.load()
        gallery = ["--gallery", folder / "gallery"]
        embed, walk = Embedder(encoder), np.stack([align(mask) for mask in Walker.from_seed(1).walk("nm", 90, 1, 80)])
        print(f"Encoder: {1 / seconds(lambda: embed(walk), 200):.0f} walks of 80 frames a second")
        gaitkeras.enroll("A", video(folder / "short.mp4", (960, 540), 30, 4), gallery=gallery[1])
        print("identify, 4 s at 960×540:", run("identify", folder / "short.mp4", *gallery))
        print("list:", run("list", *gallery), "\n--help:", run("--help"))
        for size, rate, length in (((960, 540), 30, 20), ((1920, 1080), 60, 8)):
            path = video(folder / "video.mp4", size, rate, length)
            ours, plain = seconds(lambda at=path: gaitkeras.embed(at)), seconds(lambda at=path: plain_opencv(at))
            print(f"{size} at {rate} fps: {length / ours:.1f}× real time; OpenCV's MOG2 alone {length / plain:.1f}×")
        for minutes in (3, 30) if given.long else ():
            path = video(folder / "video.mp4", (256, 144), 15, 60 * minutes)
            print(f"identify, {minutes} minutes at 256×144 and 15 fps:", run("identify", path, *gallery), flush=True)
        fill(gallery[1], encoder)
        started, recogniser = time.perf_counter(), gaitkeras.Recogniser(gallery[1])
        opening, vector = time.perf_counter() - started, embed(walk)
        print(f"100,000 walks: open {opening:.1f} s, search {seconds(lambda: recogniser.search(vector), 5):.3f} s")


if __name__ == "__main__":
    main()

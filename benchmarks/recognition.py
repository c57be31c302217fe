"""What somebody with a video waits for, on drawn walkers.

python -m benchmarks.recognition [--long]
"""

import tempfile
from pathlib import Path

import gaitkeras
from benchmarks import inputs, plain
from benchmarks.measuring import run_module, timed
from gaitkeras._support.command import Parser, command

REPEATS = 200


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also compare memory on videos of 3 and 30 minutes")
    given = parser.parse_args()
    with command(), tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        gallery = ["--gallery", inputs.gallery(folder / "small", 1)]
        print("identify, 4 s at 960×540:", run_module("gaitkeras", "identify", inputs.crossings(folder, 4), *gallery))
        print("list:", run_module("gaitkeras", "list", *gallery), "\n--help:", run_module("gaitkeras", "--help"))
        for size, rate, length in (((960, 540), 30, 20), ((1920, 1080), 60, 8), ((3840, 2160), 30, 4)):
            video = inputs.crossings(folder, length, size, rate)
            ours, _ = timed(lambda video=video: gaitkeras.embed(video))
            theirs, _ = timed(lambda video=video: plain.subtract_background(video, folder))
            print(f"{size} at {rate} fps: {length / ours:.1f}× real time; OpenCV's MOG2 alone {length / theirs:.1f}×")
        for minutes in (3, 30) if given.long else ():
            video = inputs.crossings(folder, 60 * minutes, (256, 144), 15)
            print(f"identify, {minutes} min at 256×144, 15 fps:", run_module("gaitkeras", "identify", video, *gallery))
        recogniser = gaitkeras.Recogniser(inputs.gallery(folder / "large", 100_000))
        walk = next(inputs.aligned_walks(folder))
        seconds, vectors = timed(lambda: [recogniser.embed(walk) for _ in range(REPEATS)])
        print(f"Encoder: {REPEATS / seconds:.0f} walks of {len(walk)} frames a second")
        print(f"One search among 100,000 walks: {timed(lambda: recogniser.search(vectors[0]))[0]:.3f} s")


if __name__ == "__main__":
    main()

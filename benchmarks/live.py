"""`watch` on KTH's walks, joined into one stream and served on loopback at their own rate. It needs ffmpeg.

    python -m benchmarks.live --kth FOLDER [--by http pipe] [--restart] [--one-core] [--minutes 60]

Takes 1 and 2 of scene 1 are enrolled for people 01–07. The stream has everybody's take 3 of scenes 1 and 4.
"""

import json
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from itertools import chain
from pathlib import Path

import numpy as np
import psutil

import gaitkeras
from benchmarks.recognition import frames_of
from gaitkeras._support.command import Parser, command, count
from gaitkeras.datasets.filming import write_video
from gaitkeras.media.frames import FRAME_RATE

ENROLLED = 7
# The server is killed after this many seconds, and stays down for this many.
KILLED_AFTER, DOWN_FOR = 20, 3
# Memory is first read after this many minutes.
SETTLED_MINUTES = 5


def prepared(kth: Path, folder: Path) -> tuple[Path, Path]:
    """Return the gallery and the joined video."""
    for person in sorted(kth.glob("*/"))[:ENROLLED]:
        gaitkeras.enroll(person.name, person / "d1_1.mp4", person / "d1_2.mp4", gallery=folder / "gallery", force=True)
    # The scenes take turns, so that no walk starts where the last one ended.
    joined = write_video(folder / "joined.mp4", chain.from_iterable(map(frames_of, sorted(kth.glob("*/d[14]_3.mp4")))))
    encoding = ["-c:v", "libx264", "-crf", "12", "-g", str(FRAME_RATE), "-tune", "zerolatency"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", joined, *encoding, folder / "stream.mp4"], check=True)
    return folder / "gallery", folder / "stream.mp4"


class Run:
    """One `watch` process and its server. `answers` gathers each line with its arrival, in seconds of the stream."""

    def __init__(self, gallery: Path, video: Path, by: str, loops: int, one_core: bool) -> None:
        self.serving = ["ffmpeg", "-v", "fatal", "-readrate", "1", "-stream_loop", str(loops), "-i", str(video)]
        self.serving += ["-c", "copy", "-flush_packets", "1", "-f", "mpegts"]
        with socket.socket() as spare:
            spare.bind(("127.0.0.1", 0))
            source = "-" if by == "pipe" else f"http://127.0.0.1:{spare.getsockname()[1]}/door"
        self.serving += ["-"] if by == "pipe" else ["-listen", "1", source]
        self.answers: list[tuple[float, dict]] = []
        if by == "http":
            self.serve()
            time.sleep(1)
        watching = [sys.executable, "-m", "gaitkeras", "watch", source, "--gallery", gallery, "--json"]
        self.watcher = subprocess.Popen(watching, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.process = psutil.Process(self.watcher.pid)
        # The stream's clock starts when the server does, or when its one client connects.
        if by == "pipe":
            time.sleep(3)
            self.serve()
        while by == "http" and not self.process.net_connections():
            time.sleep(0.005)
        self.began = time.monotonic()
        self.watcher.stdin.close()
        self.reader = threading.Thread(target=self._gather)
        self.reader.start()
        if one_core:
            time.sleep(5)
            for thread in self.process.threads():
                psutil.Process(thread.id).cpu_affinity(self.process.cpu_affinity()[:1])

    def serve(self) -> None:
        self.server = subprocess.Popen(self.serving, stdout=self.watcher.stdin if self.serving[-1] == "-" else None)

    def _gather(self) -> None:
        for line in self.watcher.stdout:
            self.answers.append((time.monotonic() - self.began, json.loads(line)))

    def end(self) -> int:
        self.watcher.send_signal(signal.SIGINT)
        self.server.kill()
        self.reader.join()
        return self.watcher.wait()

    def delays(self) -> np.ndarray:
        """Return how long after its track's last frame each final answer came."""
        return np.array([at - one["boxes"][-1][0] / FRAME_RATE for at, one in self.answers if one["final"]])


def compare(gallery: Path, video: Path, by: str, one_core: bool) -> None:
    expected, run = gaitkeras.identify(video, gallery=gallery), Run(gallery, video, by, 0, one_core)
    run.server.wait()
    time.sleep(1)
    status, delays = run.end(), run.delays()
    finals = [one for _, one in run.answers if one["final"]]
    nearest = [
        min(finals, key=lambda one: np.abs(np.subtract(one["seconds"], match.seconds)).sum()) for match in expected
    ]
    unlike = [(one, match) for one, match in zip(nearest, expected, strict=True) if one["name"] != match.name]
    print(
        f"{by}: {len(finals)} final answers for identify's {len(expected)}, {len(unlike)} with another name, "
        f"{sum(bool(one['name']) for one in finals)} named; exit {status}; delay: median {np.median(delays):.2f} s, "
        f"longest {delays.max():.2f} s, {(delays > 1).sum()} over 1 s"
    )
    for one, match in unlike:
        print(
            f"  {one['name']} at {one['seconds']} s, scoring {one['score']:.3f} against {one['threshold']:.3f}; "
            f"identify: {match.name} at {match.seconds} s, {match.score:.3f} against {match.threshold:.3f}"
        )


def restart(gallery: Path, video: Path) -> None:
    run = Run(gallery, video, "http", 0, False)
    time.sleep(KILLED_AFTER)
    run.server.kill()
    time.sleep(DOWN_FOR)
    before = len(run.delays())
    run.serve()
    time.sleep(KILLED_AFTER)
    print(f"Killed and restarted: {before} final answers before, {len(run.delays()) - before} after; exit {run.end()}")


def memory(gallery: Path, video: Path, minutes: int) -> None:
    run = Run(gallery, video, "http", -1, False)
    for minute in range(SETTLED_MINUTES, minutes + 1, SETTLED_MINUTES):
        time.sleep(run.began + 60 * minute - time.monotonic())
        megabytes, delays = run.process.memory_info().rss / 2**20, run.delays()
        lately = f"lately {np.median(delays[-50:]):.2f} s late"
        print(f"{minute} min: {megabytes:.0f} MB, {len(delays)} final answers, {lately}", flush=True)
    run.end()


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--kth", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--by", nargs="*", choices=["http", "pipe"], default=["http", "pipe"])
    parser.add_argument("--restart", action="store_true", help="also kill the server, and start it again")
    parser.add_argument("--one-core", action="store_true", help="leave `watch` one core after five seconds")
    parser.add_argument("--minutes", type=count, help="also loop the stream for this long, and read the memory")
    given = parser.parse_args()
    with command(), tempfile.TemporaryDirectory() as folder:
        gallery, video = prepared(given.kth, Path(folder))
        for by in given.by:
            compare(gallery, video, by, given.one_core)
        if given.restart:
            restart(gallery, video)
        if given.minutes:
            memory(gallery, video, given.minutes)


if __name__ == "__main__":
    main()

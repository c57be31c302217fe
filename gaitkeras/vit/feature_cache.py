"""What the frozen stages make of each walk, on disk: one checked file a walk, named by its content."""

import io
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np

from gaitkeras._support.console import progress, say
from gaitkeras._support.files import cache_folder, digest, read_checked, write_checked
from gaitkeras.datasets.decoding import decode_frames
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.vit.extractor import Extractor
from gaitkeras.walks import Walk


class FeatureCache:
    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        self.folder = cache_folder() / "features" / extractor.key

    def path(self, frames: list[bytes]) -> Path:
        name = digest(*frames)
        return self.folder / name[:2] / f"{name}.npy"

    def store(self, frames: list[bytes], values: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, values)
        write_checked(self.path(frames), buffer.getvalue())

    def has_room(self, walks: EncodedWalks, walk_bytes: int) -> bool:
        """Tell whether the walks that are not yet cached would take under half of the free disk space."""
        absent = sum(not self.path(frames).exists() for _, frames in walks)
        return absent * walk_bytes <= shutil.disk_usage(cache_folder()).free / 2

    def survey(self, walks: EncodedWalks) -> tuple[dict[Walk, Path], frozenset[Walk]]:
        """Return each walk's file, and the walks whose file is absent or damaged."""
        paths = {walk: self.path(frames) for walk, frames in walks}
        return paths, frozenset(walk for walk, path in paths.items() if read_checked(path) is None)

    def fill(self, walks: EncodedWalks, quiet: bool = False) -> dict[Walk, Path]:
        """Compute what is absent or damaged, and return each walk's file."""
        paths, absent = self.survey(walks)
        if not quiet:
            say(f"Features ({self.extractor.precision}): {len(absent):,} of {len(paths):,} walks to compute.")
        if absent:
            absent = frozenset({paths[walk]: walk for walk in absent}.values())  # Copies share a file.
            done = self.compute(frames for _, frames in replace(walks, walks=absent))
            for _ in done if quiet else progress(done, "Features", len(absent), "walk"):
                pass
        return paths

    def compute(self, walks: Iterable[list[bytes]]) -> Iterable[None]:
        """Decode, run and store walks on every thread, yielding as each one is done."""
        kernel = self.extractor.kernel
        job = joblib.delayed(lambda frames: self.store(frames, kernel(decode_frames(frames))))
        pool = joblib.Parallel(self.extractor.threads, backend="threading", return_as="generator")
        return pool(map(job, walks))

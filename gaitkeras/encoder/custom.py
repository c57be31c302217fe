"""An encoder for the user's own people."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaitkeras.console import progress, say
from gaitkeras.data.metadata import METADATA_FILE, Metadata
from gaitkeras.data.naming import Naming
from gaitkeras.data.sources import Skipped, Source, clips_within
from gaitkeras.data.tracks import Track, read_tracks
from gaitkeras.data.walk_store import WalkStore
from gaitkeras.encoder.job import Job
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.files import cache_folder, digest
from gaitkeras.walks import Walk


def train(
    data: Path | str,
    out: Path | str,
    start: Path | str | None = "packaged",
    steps: int | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    seed: int = 0,
) -> Path:
    """Train or resume an encoder in the folder `out`, from the encoder `start` or, if that is None, from scratch.

    `data` is a converted data set, or a source of walks. A source needs no TensorFlow, so any back end can train on it.
    """
    data, out, first = Path(data), Path(out), StoredEncoder.load(start) if start else None
    if (data / METADATA_FILE).is_file():
        metadata = Metadata.load(data)
        job = Job(metadata.walks, metadata.content, metadata.synthetic, first, steps, lr, batch_size, seed)
        job.run(out, lambda: WalkStore.of_records(data, metadata, metadata.walks))
        return out
    # The cache is on a disk; the usual temporary folder may be in memory.
    cache_folder().mkdir(parents=True, exist_ok=True)
    with Source.at(data) as source, tempfile.TemporaryFile(dir=cache_folder()) as scratch:
        walks: dict[Walk, str] = {}
        store = WalkStore.write(scratch, _silhouettes(source, walks))
        job = Job(list(walks), digest(*walks.values()), source.synthetic, first, steps, lr, batch_size, seed)
        job.run(out, lambda: store)
    return out


def _silhouettes(source: Source, digests: dict[Walk, str]) -> Iterator[np.ndarray]:
    """Yield each usable walk, and note it in `digests`."""
    naming = Naming(source)
    for outer in progress(source, "Reading", len(source), "part"):
        for clip in clips_within(outer):
            if isinstance(clip, Skipped):
                say(f"Skipped {clip}")
                continue
            if clip.form == "empty":
                continue
            walk = naming.walk_of(clip.path, clip.walk)
            outcomes = [walk] if isinstance(walk, Skipped) else list(read_tracks(clip))
            tracks = [outcome for outcome in outcomes if isinstance(outcome, Track)]
            if len(tracks) > 1:
                outcomes.append(Skipped(clip.path, "it shows several walks: cut it down to one"))
            for fault in outcomes:
                if isinstance(fault, Skipped):
                    say(f"Skipped {fault}")
            if len(tracks) == 1 and isinstance(walk, Walk) and walk not in digests:
                digests[walk] = digest(str(walk), tracks[0].silhouettes.tobytes())
                yield tracks[0].silhouettes
    for fault in source.skipped:
        say(f"Skipped {fault}")

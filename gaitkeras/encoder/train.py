"""An encoder for the user's own people."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaitkeras._support.console import progress, say
from gaitkeras._support.files import cache_folder, digest
from gaitkeras.datasets.metadata import METADATA_FILE, Metadata
from gaitkeras.datasets.naming import Roster, open_data_set, unnameable
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.job import Job
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.media.sources import Clip, Skipped, Source
from gaitkeras.vision.reading import Track, is_ambiguous, read_tracks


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
    with open_data_set(data) as (source, roster), tempfile.TemporaryFile(dir=cache_folder()) as scratch:
        store = WalkStore.write(scratch, _silhouettes(source, roster))
        content = digest(*(digest(str(walk), frames) for walk, frames in zip(roster.walks, store, strict=True)))
        Job(list(roster.walks), content, source.synthetic, first, steps, lr, batch_size, seed).run(out, lambda: store)
    return out


def _silhouettes(source: Source, roster: Roster) -> Iterator[np.ndarray]:
    """Yield each walk that the roster admits."""
    for clip in progress(source.clips(), "Reading", None, "walk"):
        for outcome in [clip] if isinstance(clip, Skipped) else _lone_track(clip, roster):
            if isinstance(outcome, Skipped):
                say(f"Skipped {outcome}")
            else:
                yield outcome.silhouettes


def _lone_track(clip: Clip, roster: Roster) -> Iterator[Track | Skipped]:
    if clip.form == "empty":
        return
    fault = unnameable(clip, roster.can_label)
    outcomes = [fault] if fault else list(read_tracks(clip))
    yield from (outcome for outcome in outcomes if isinstance(outcome, Skipped))
    tracks = [outcome for outcome in outcomes if isinstance(outcome, Track)]
    if is_ambiguous(tracks):
        yield Skipped(clip.path, "it shows several people or walks: cut it down to one")
    elif tracks and (walk := roster.admit(clip.path, clip.walk, digest(tracks[0].silhouettes.tobytes()))):
        yield walk if isinstance(walk, Skipped) else tracks[0]

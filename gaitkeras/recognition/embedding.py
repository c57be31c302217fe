"""Walks to unit vectors."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitkeras._support.console import progress
from gaitkeras._support.files import staged
from gaitkeras._support.threads import threaded
from gaitkeras.encoder.embedder import Embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.errors import GaitError
from gaitkeras.media.sources import Skipped, without_faults
from gaitkeras.vision.reading import Track, input_tracks


@dataclass(frozen=True)
class Embedding:
    input: str
    track: int
    vector: np.ndarray


def embed(*inputs: Path | str, model: Path | str | None = None) -> list[Embedding]:
    """Return a unit vector for each walk in the inputs."""
    return list(without_faults(_each_embedding(inputs, StoredEncoder.load(model))))


def embed_to_file(inputs: Sequence[Path], out: Path, model: Path | str | None) -> tuple[int, list[Skipped]]:
    """Write the vectors of the walks that can be read. Return their number, and the faults."""
    if out.suffix != ".npz" or out.is_dir():
        raise GaitError(f"cannot write the vectors to {out}: give a file name that ends in .npz")
    encoder = StoredEncoder.load(model)
    walks, tracks, faults = [], [], []
    with staged(out) as scratch, tempfile.TemporaryFile(dir=out.parent) as spool:
        for outcome in progress(_each_embedding(inputs, encoder), "Embedding", None, "walk"):
            if isinstance(outcome, Skipped):
                faults.append(outcome)
            else:
                walks.append(outcome.input)
                tracks.append(outcome.track)
                spool.write(outcome.vector.tobytes())
        if not walks:
            raise GaitError.of(faults)
        spool.flush()
        vectors = np.memmap(spool, np.float32, "r", shape=(len(walks), encoder.design.size))
        np.savez(scratch, walks=walks, tracks=tracks, embeddings=vectors, encoder=encoder.fingerprint)
    return len(walks), faults


def _each_embedding(inputs: Sequence[Path | str], encoder: StoredEncoder) -> Iterator[Embedding | Skipped]:
    # A walk to a core: that beats sharing each walk out, and the next is read meanwhile.
    embedder = Embedder(encoder, threads=1)

    def embedded(track: Track | Skipped) -> Embedding | Skipped:
        return (
            track if isinstance(track, Skipped) else Embedding(track.input, track.number, embedder(track.silhouettes))
        )

    return threaded(embedded, zip(input_tracks(inputs)))

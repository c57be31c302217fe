"""What the recognition commands do, as functions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from gaitkeras.encoder.embedder import Embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.errors import GaitError
from gaitkeras.media.sources import Skipped, without_faults
from gaitkeras.recognition.gallery import Gallery, name_key
from gaitkeras.recognition.recogniser import Match, Recogniser
from gaitkeras.recognition.rendering import Rendering
from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE, checked_rate, threshold
from gaitkeras.vision.quality import MIN_WALK_FRAMES, TOO_SHORT
from gaitkeras.vision.reading import Track, input_tracks, is_ambiguous

Location = Path | str
LISTED_TRACKS = 12


@dataclass(frozen=True)
class Enrolment:
    added: int
    already_there: int


@dataclass(frozen=True)
class Verdict:
    same: bool
    score: float
    threshold: float


def enroll(
    name: str, *inputs: Location, gallery: Location, model: Location | None = None, tracks: Collection[int] = ()
) -> Enrolment:
    """Add one person's walks, all or none. `tracks` chooses among those of one clip that shows several people."""
    name_key(name)
    encoder = StoredEncoder.load(model)
    found = list(without_faults(_long_tracks(inputs)))
    if not found:
        raise GaitError("there is nothing to enrol: give a video, or a folder of frames")
    if tracks:
        if len({track.input for track in found}) > 1 or not set(tracks) <= {track.number for track in found}:
            raise GaitError(f"--track chooses within one clip, and {found[0].input} has: {_described(found)}")
        found = [track for track in found if track.number in tracks]
    else:
        for path, group in groupby(found, lambda track: track.input):
            seen = list({track.number: track for track in group}.values())
            if is_ambiguous(seen):
                raise GaitError(
                    f"{path} shows several people or walks: say which is {name}'s with --track ({_described(seen)})"
                )
    embed = Embedder(encoder)
    walks = [(track.silhouettes, embed(track.silhouettes)) for track in found]
    added = Gallery(gallery).add(name, walks, encoder.fingerprint)
    return Enrolment(added, len(walks) - added)


def identify(
    *inputs: Location,
    gallery: Location,
    model: Location | None = None,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    render: Location | None = None,
) -> list[Match]:
    """Name each walk in the inputs. `render` is a video to write, with the answers drawn on the input."""
    return list(without_faults(each_match(inputs, gallery, model, false_accept_rate, render)))


def each_match(
    inputs: Sequence[Location], gallery: Location, model: Location | None, rate: float, render: Location | None
) -> Iterator[Match | Skipped]:
    """Yield a match or a fault for each walk, so that one bad file does not lose the rest."""
    rendering = Rendering(inputs, Path(render)) if render else None
    recogniser = Recogniser(gallery, model, rate)
    for track in _long_tracks(inputs):
        if isinstance(track, Skipped):
            yield track
            continue
        match = recogniser.match(track)
        if rendering:
            rendering.add(track, match)
        yield match
    if rendering:
        rendering.write()


def verify(
    first: Location, second: Location, model: Location | None = None, false_accept_rate: float = FALSE_ACCEPT_RATE
) -> Verdict:
    """Tell whether two inputs, of one walk each, are shown to be one person."""
    encoder = StoredEncoder.load(model)
    needed = round(threshold(np.empty(0), checked_rate(false_accept_rate), encoder.people), 4)
    embed, vectors = Embedder(encoder), []
    for path in (first, second):
        found = list(without_faults(_long_tracks([path])))
        if len(found) > 1:
            raise GaitError(f"{path} holds {len(found)} walks: cut it down to one, or use enroll and identify")
        vectors.append(embed(found[0].silhouettes))
    score = round(float(vectors[0] @ vectors[1]), 4)
    return Verdict(score >= needed, score, needed)


def _long_tracks(inputs: Sequence[Location]) -> Iterator[Track | Skipped]:
    for track in input_tracks(inputs):
        is_short = isinstance(track, Track) and len(track.silhouettes) < MIN_WALK_FRAMES
        yield Skipped(track.input, TOO_SHORT) if isinstance(track, Track) and is_short else track


def _described(tracks: Sequence[Track]) -> str:
    def place(track: Track) -> str:
        if track.boxes is None:
            return ""
        start, end = (track.boxes[at, ::2].mean() for at in (0, -1))
        return f", from {start:.0%} to {end:.0%} of the width"

    lines = [f"{t.number}: {t.seconds[0]:.1f}–{t.seconds[1]:.1f} s{place(t)}" for t in tracks[:LISTED_TRACKS]]
    return "; ".join(lines + ["`identify --render` shows the rest"] * (len(tracks) > LISTED_TRACKS))

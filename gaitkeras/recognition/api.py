"""What the recognition commands do, as functions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from gaitkeras._support.console import say
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.errors import GaitError, all_results
from gaitkeras.evaluation.enrolled import Enrolled
from gaitkeras.media.sources import Skipped, without_faults
from gaitkeras.recognition.gallery import Gallery, checked_name
from gaitkeras.recognition.recogniser import Match, Recogniser, judged
from gaitkeras.recognition.rendering import Rendering
from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE, checked_rate
from gaitkeras.vision.reading import Track, input_tracks, is_ambiguous, usable_walks

Location = Path | str
# The most tracks that one message describes.
LISTED_TRACKS = 12


@dataclass(frozen=True)
class Enrolment:
    """What `enroll` did.

    Attributes:
        added: The number of walks that were stored.
        already_there: The number of walks that the gallery already had for this person.
    """

    added: int
    already_there: int


@dataclass(frozen=True)
class Verdict:
    """The answer of `verify`.

    Attributes:
        same: Whether the walks are shown to be one person's. False does not show that they are two people's.
        score: The dot product of the two embeddings, from -1 to 1.
        threshold: The score that had to be reached.
        confidence: The share of pairs of different people whose score would be lower, from 0 to 0.999.
    """

    same: bool
    score: float
    threshold: float
    confidence: float


def enroll(
    name: str,
    *inputs: Location,
    gallery: Location,
    model: Location | None = None,
    tracks: Collection[int] = (),
    fps: float | None = None,
) -> Enrolment:
    """Add one person's walks to a gallery, all or none.

    Args:
        name: One line of up to 200 characters. Spellings such as `Ann` and `ann` are one person.
        *inputs: Videos, folders of one walk's frames or masks, arrays of masks, or trees or archives of those.
        gallery: The gallery's file, which is made if it is absent.
        model: An encoder's folder, "packaged" or "free". The default is "packaged".
        tracks: The numbers of this person's tracks, if the one input shows several people or walks.
        fps: The frames a second of folders and arrays. The default is 25, unless the stride shows otherwise.

    Returns:
        How many walks were added, and how many were already there.

    Raises:
        GaitError: An input shows no walk, or several and `tracks` does not choose; a walk is already somebody else's;
            or the name or the gallery cannot be used. Nothing is added.

    Example:
        >>> gaitkeras.enroll("Ann", "ann-1.mp4", "ann-2.mp4", gallery="people.db")
        Enrolment(added=2, already_there=0)
    """
    checked_name(name)
    embedder = load_embedder(model)
    found = list(without_faults(usable_walks(input_tracks(inputs, fps))))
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
    walks = [(track.silhouettes, embedder(track.silhouettes)) for track in found]
    added = Gallery(gallery).add(name, walks, embedder.fingerprint)
    return Enrolment(added, len(walks) - added)


def identify(
    *inputs: Location,
    gallery: Location,
    model: Location | None = None,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    render: Location | None = None,
    fps: float | None = None,
) -> list[Match]:
    """Name the walker of each track in the inputs, or say that they are unknown.

    Args:
        *inputs: Videos, folders of one walk's frames or masks, arrays of masks, or trees or archives of those.
        gallery: The file of enrolled people.
        model: An encoder's folder, "packaged" or "free". The default is "packaged".
        false_accept_rate: The share of strangers that may be given a name.
        render: A new `.mp4` file to write, with the answers drawn on the one input video.
        fps: The frames a second of folders and arrays. The default is 25, unless the stride shows otherwise.

    Returns:
        A match for each walk, in the order of the inputs. People whose walk is unusable are logged, with the cause.

    Raises:
        IncompleteResults: Some input gave no walk. The error's `results` are the matches of all the others.
        GaitError: The gallery, the model or another argument cannot be used.

    Example:
        >>> for match in gaitkeras.identify("hall.mp4", gallery="people.db"):
        ...     print(match.track, match.name or "unknown", match.score)
    """
    return all_results(each_match(inputs, gallery, model, false_accept_rate, render, fps))


def each_match(
    inputs: Sequence[Location],
    gallery: Location,
    model: Location | None,
    rate: float,
    render: Location | None,
    fps: float | None,
) -> Iterator[Match | Skipped]:
    """Yield a match or a fault for each walk, so that one bad file does not lose the rest."""
    rendering = Rendering(inputs, Path(render)) if render else None
    recogniser = Recogniser(gallery, model, rate)
    for track in input_tracks(inputs, fps):
        if isinstance(track, Skipped):
            yield track
            continue
        match = None if track.problem else recogniser.match(track)
        if rendering:
            rendering.add(track, match)
        if match:
            yield match
        elif track.has_place:
            start, end = track.seconds
            say(f"{track.input}, track {track.number} at {start:.1f}–{end:.1f} s: {track.problem}.")
    if rendering:
        rendering.write()


def verify(
    first: Location,
    second: Location,
    model: Location | None = None,
    false_accept_rate: float = FALSE_ACCEPT_RATE,
    fps: float | None = None,
) -> Verdict:
    """Tell whether two inputs, of one walk each, are shown to be one person.

    Args:
        first: A video, a folder of frames or masks, or an array of masks, which shows one person's walk.
        second: Another such input.
        model: An encoder's folder, "packaged" or "free". The default is "packaged".
        false_accept_rate: The share of pairs of different people that may be accepted.
        fps: The frames a second of folders and arrays. The default is 25, unless the stride shows otherwise.

    Returns:
        The verdict, with the score and the threshold behind it.

    Raises:
        GaitError: An input shows no walk, several walks, or somebody else beside the walker.

    Example:
        >>> gaitkeras.verify("ann-1.mp4", "ann-2.mp4").same
        True
    """
    embedder, rate = load_embedder(model), checked_rate(false_accept_rate)
    one, other = (embedder(_only_track(path, fps).silhouettes)[None] for path in (first, second))
    compared = Enrolled(one, np.zeros(1, int), embedder.traits).compare(other)
    score, (needed, confidence) = round(compared.scores.item(), 4), judged(compared, embedder.calibration, rate)
    return Verdict(score >= needed, score, needed, confidence)


def _only_track(path: Location, fps: float | None) -> Track:
    found = list(without_faults(usable_walks(input_tracks([path], fps))))
    if is_ambiguous(found):
        # A lone track may be a bystander's, where the person who was meant gave no usable walk.
        problem = f"holds {len(found)} walks" if len(found) > 1 else "shows several people"
        raise GaitError(f"{path} {problem}: cut it down to one, or use enroll and identify")
    return found[0]


def _described(tracks: Sequence[Track]) -> str:
    def place(track: Track) -> str:
        if not track.has_place:
            return ""
        start, end = (np.clip(np.mean(track.sightings[at].box[::2]), 0, 1) for at in (0, -1))
        return f", from {start:.0%} to {end:.0%} of the width"

    lines = [
        f"{t.number}: {t.seconds[0]:.1f}–{t.seconds[1]:.1f} s{place(t)}"
        for t in sorted(tracks, key=lambda track: track.number)[:LISTED_TRACKS]
    ]
    return "; ".join(lines + ["`identify --render` shows the rest"] * (len(tracks) > LISTED_TRACKS))

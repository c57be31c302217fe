"""The one way from a clip to its tracks and their walks. It never loads TensorFlow."""

from collections.abc import Iterator, Sequence
from itertools import tee

from gaitkeras.errors import GaitError
from gaitkeras.media.footage import Footage
from gaitkeras.media.frames import FRAME_RATE
from gaitkeras.media.sources import Clip, Input, Skipped, input_clips
from gaitkeras.vision import quality
from gaitkeras.vision.detection import Detector
from gaitkeras.vision.following import Follower, Track
from gaitkeras.vision.masks import MaskDetector, MaskStyle
from gaitkeras.vision.segmenter.detector import CropSegmenter, Segmenter
from gaitkeras.walks import is_full_name

SEVERAL = "it shows several people or walks: cut it down to one"


class ClipReader:
    """Chooses a clip's detector, and follows everybody whom it finds.

    Unless `is_strict`, a short walk of masks is kept, and masks that have a data set's own name are trusted outright.
    """

    def __init__(self, clip: Clip, is_strict: bool = True, keep_masks: bool = False) -> None:
        self.clip, self.footage, self.is_strict, self.keep_masks = clip, Footage(clip), is_strict, keep_masks
        self.shows_masks = self.is_trusted = False
        self.frame_count, self.seconds = 0, 0.0

    def follower(self) -> Follower:
        """Look into the clip, and return a follower that suits its frames."""
        detector: Detector
        glimpses, again = tee(self.footage.glimpses())
        if style := MaskStyle.of(glimpses, self.footage.is_lossy):
            detector = masks = MaskDetector(style)
            self.shows_masks, is_cropped = True, masks.is_cropped(again)
            is_named = self.clip.is_published or (self.clip.walk and is_full_name(self.clip.path, self.clip.walk))
            self.is_trusted = bool(is_named and not self.is_strict)
        else:
            is_cropped = self.clip.form != "video" and CropSegmenter.suits(again)
            detector = CropSegmenter() if is_cropped else Segmenter()
        has_times = self.footage.has_times
        return Follower(
            self.clip.path, detector, is_cropped, has_times, self.is_strict, self.is_trusted, self.keep_masks
        )

    def tracks(self) -> Iterator[Track]:
        """Yield each track as it ends, whether or not its walk is usable."""
        follower = self.follower()
        for frame in self.footage.frames():
            self.frame_count, self.seconds = frame.index + 1, frame.time
            yield from follower.feed(frame)
        yield from follower.finish()

    def outcomes(self) -> Iterator[Track | Skipped]:
        """Yield each track, and then whatever was left out. A clip with no usable walk ends with the cause."""
        has_walk, longest = False, (0, "")
        try:
            for track in self.tracks():
                has_walk |= not track.problem
                longest = max(longest, (len(track.sightings), track.problem or ""))
                yield track
            # Damage to a video is the likelier reason that it has no walk.
            if not has_walk and not (self.clip.form == "video" and self.footage.damaged):
                raise GaitError(longest[1] or self._why_empty())
        except GaitError as error:
            yield Skipped(self.clip.path, str(error), self.clip.walk)
        yield from self.footage.damaged.values()

    def lone_walk(self) -> Iterator[Track | Skipped]:
        """Yield the clip's walk, if it is clear whose that is, and whatever was left out."""
        walks: list[Track] = []
        for outcome in usable_walks(self.outcomes()):
            if isinstance(outcome, Skipped):
                yield outcome
            else:
                walks = sorted([*walks[:1], outcome], key=lambda track: -len(track.sightings))
        if self.is_trusted and self.clip.is_published:
            # Its makers say that it shows one person, so a second track is noise in its masks.
            yield from walks[:1]
        else:
            yield from [Skipped(self.clip.path, SEVERAL, self.clip.walk)] if is_ambiguous(walks) else walks

    def _why_empty(self) -> str:
        if self.frame_count == 1:
            return quality.SINGLE
        if self.shows_masks:
            return quality.BLANK
        if self.frame_count < quality.MIN_FPS * self.seconds:
            return quality.TOO_SLOW
        return quality.TOO_SHORT if self.seconds < quality.MIN_WALK_FRAMES / FRAME_RATE else quality.NOBODY


def is_ambiguous(tracks: Sequence[Track]) -> bool:
    """Tell whether one clip's walks leave it open whose walk the clip is meant to show."""
    return len(tracks) > 1 or any(track.accompanied for track in tracks)


def input_tracks(
    inputs: Sequence[Input], fps: float | None = None, is_strict: bool = True, keep_masks: bool = False
) -> Iterator[Track | Skipped]:
    """Yield every track in a command's inputs, and every fault."""
    for clip in input_clips(inputs, fps):
        yield from [clip] if isinstance(clip, Skipped) else ClipReader(clip, is_strict, keep_masks).outcomes()


def tracks_of(given: Input, keep_masks: bool = False) -> list[Track]:
    """Return every track of one input, without its faults."""
    return [track for track in input_tracks([given], keep_masks=keep_masks) if isinstance(track, Track)]


def usable_walks(outcomes: Iterator[Track | Skipped]) -> Iterator[Track | Skipped]:
    """Pass over the tracks that have no usable walk."""
    return (outcome for outcome in outcomes if isinstance(outcome, Skipped) or not outcome.problem)

"""The one way from a clip to its tracks and their walks. It never loads TensorFlow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitkeras._support.console import say
from gaitkeras.errors import GaitError
from gaitkeras.media.footage import Footage, thinned
from gaitkeras.media.frames import FRAME_RATE, Frame
from gaitkeras.media.sources import Clip, Skipped, input_clips
from gaitkeras.vision import quality
from gaitkeras.vision.detection import Detector
from gaitkeras.vision.masks import MaskDetector, MaskStyle
from gaitkeras.vision.segmenter.detector import CropSegmenter, Segmenter
from gaitkeras.vision.silhouettes import at_frame_rate, steadied
from gaitkeras.vision.strides import PLAUSIBLE_STRIDE, facing_one_way, stride_frames
from gaitkeras.vision.tracking import LOST_SECONDS, Sighting, Tracker
from gaitkeras.walks import is_full_name

# Somebody else who is in view for longer than this, in seconds, may be the one whom the clip is meant to show.
COMPANY_SECONDS = 0.8
COMMON_RATES = np.array([5, 7.5, 10, 12, 15, 50, 60, 100, 120])
SEVERAL = "it shows several people or walks: cut it down to one"


@dataclass(frozen=True)
class Track:
    """One person, followed through one input.

    Attributes:
        input: The clip's path.
        number: The track's number in that clip, from 1.
        sightings: Every frame in which the person was found.
        times: Each sighting's time, in seconds.
        in_walk: Which sightings make the walk.
        silhouettes: The walk, aligned and at 25 frames a second. It is empty if there is a problem.
        problem: Why the track has no usable walk.
        size: The width and height of the clip's frames.
        has_place: False if each frame was cropped to the person, so that the boxes say nothing.
    """

    input: str
    number: int
    sightings: list[Sighting]
    times: np.ndarray
    in_walk: np.ndarray
    silhouettes: np.ndarray
    problem: str | None
    size: tuple[int, int]
    has_place: bool

    @property
    def frames(self) -> np.ndarray:
        """For each of the walk's silhouettes, the nearest frame of the clip."""
        return np.array([seen.frame for seen in self.sightings])[self.in_walk][at_frame_rate(self.times[self.in_walk])]

    @property
    def seconds(self) -> tuple[float, float]:
        """When the walk starts and ends, or the whole track if it has no walk."""
        times = self.times if self.problem else self.times[self.in_walk]
        return round(float(times[0]), 2), round(float(times[-1]) + self._interval, 2)

    @property
    def accompanied(self) -> bool:
        """Whether somebody else of a like size was in view, even if their own walk is of no use."""
        return sum(seen.has_company for seen in self.sightings) * self._interval > COMPANY_SECONDS

    @property
    def _interval(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1 / FRAME_RATE


class ClipReader:
    """Chooses a clip's detector, and follows everybody whom it finds.

    If `is_strict`, every walk has most of a stride, which recognition needs. Otherwise a short walk of masks is kept.
    Masks that have a data set's own name are then trusted outright, since published protocols count even fragments.
    """

    detector: Detector

    def __init__(self, clip: Clip, is_strict: bool = True, keep_masks: bool = False) -> None:
        self.clip, self.footage, self.is_strict, self.keep_masks = clip, Footage(clip), is_strict, keep_masks
        self.shows_masks = self.is_cropped = self.is_trusted = False
        self.frame_count, self.seconds, self._size = 0, 0.0, (0, 0)

    def tracks(self) -> Iterator[Track]:
        """Yield each track as it ends, whether or not its walk is usable."""
        self._choose_detector()
        for number, sightings in self._cropped() if self.is_cropped else self._followed():
            yield self._judged(number, sightings)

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
                walks = [*walks[:1], outcome]
        yield from [Skipped(self.clip.path, SEVERAL, self.clip.walk)] if is_ambiguous(walks) else walks

    def _choose_detector(self) -> None:
        if style := MaskStyle.of(self.footage.glimpses(), self.footage.is_lossy):
            self.detector = masks = MaskDetector(style)
            self.shows_masks, self.is_cropped = True, masks.is_cropped(self.footage.glimpses())
            self.is_trusted = bool(
                not self.is_strict and self.clip.walk and is_full_name(self.clip.path, self.clip.walk)
            )
        else:
            self.is_cropped = self.clip.form != "video" and CropSegmenter.suits(self.footage.glimpses())
            self.detector = CropSegmenter() if self.is_cropped else Segmenter()

    def _counted(self) -> Iterator[Frame]:
        for frame in self.footage.frames():
            self.frame_count, self.seconds, self._size = frame.index + 1, frame.time, frame.size
            yield frame

    def _followed(self) -> Iterator[tuple[int, list[Sighting]]]:
        tracker = Tracker(self.detector.separates_people, self.keep_masks)
        for frame in thinned(self._counted()):
            yield from tracker.update(frame, self.detector.detect(frame, tracker.expected(frame.time)))
        yield from tracker.finish()

    def _cropped(self) -> Iterator[tuple[int, list[Sighting]]]:
        """Crops say nothing of place, so only a long absence shows that somebody else may have come."""
        number, sightings = 1, list[Sighting]()
        for frame in self._counted():
            for person in self.detector.detect(frame, [])[:1]:
                if sightings and frame.time - sightings[-1].time > LOST_SECONDS and not self.is_trusted:
                    yield number, sightings
                    number, sightings = number + 1, []
                sightings.append(Sighting.of(frame, person, keep_mask=self.keep_masks))
        if sightings:
            yield number, sightings

    def _why_empty(self) -> str:
        if self.frame_count == 1:
            return quality.SINGLE
        if self.shows_masks:
            return quality.BLANK
        if self.frame_count < quality.MIN_FPS * self.seconds:
            return quality.TOO_SLOW
        return quality.TOO_SHORT if self.seconds < quality.MIN_WALK_FRAMES / FRAME_RATE else quality.NOBODY

    def _judged(self, number: int, sightings: list[Sighting]) -> Track:
        aligned, times = np.stack([seen.silhouette for seen in sightings]), np.array([seen.time for seen in sightings])
        in_walk, problem = np.ones(len(times), bool), None
        if not self.is_trusted:
            problem = (
                quality.SINGLE if self.frame_count == 1 else self.shows_masks and quality.misshapen(aligned) or None
            )
        if not (problem or self.footage.has_times):
            times = np.round(times * FRAME_RATE) * (1 / self._rate_of(aligned))
        if not (problem or self.is_trusted):
            is_lenient = self.shows_masks and not self.is_strict
            least = min(quality.MIN_WALK_FRAMES, len(times) // 2) if is_lenient else quality.MIN_WALK_FRAMES
            in_walk, problem = quality.usable(sightings, aligned, times, least)
        if self.is_trusted or (self.shows_masks and self.is_cropped):
            # Somebody has already chosen these frames, so none is dropped for its pose, and fragments may have to do.
            in_walk = quality.whole(sightings)
            in_walk |= in_walk.sum() < min(quality.MIN_WALK_FRAMES, len(times)) // 2 + 1
        in_walk &= not problem
        walk = aligned[in_walk] if self.is_trusted else facing_one_way(aligned[in_walk], times[in_walk])
        if len(walk):
            walk = walk[at_frame_rate(times[in_walk])] if self.shows_masks else steadied(walk, times[in_walk])
        return Track(self.clip.path, number, sightings, times, in_walk, walk, problem, self._size, not self.is_cropped)

    def _rate_of(self, aligned: np.ndarray) -> float:
        """Tell from the rhythm of the steps at what rate frames without times were filmed."""
        stride = stride_frames(aligned)
        if stride is None or PLAUSIBLE_STRIDE[0] <= stride <= PLAUSIBLE_STRIDE[1]:
            return FRAME_RATE
        rate = float(COMMON_RATES[np.abs(np.log(COMMON_RATES / stride)).argmin()])
        say(
            f"{self.clip.path}: a stride takes {stride} frames, so it is read at {rate:g} frames a second. "
            "If that is wrong, give --fps."
        )
        return rate


def is_ambiguous(tracks: Sequence[Track]) -> bool:
    """Tell whether one clip's walks leave it open whose walk the clip is meant to show."""
    return len(tracks) > 1 or any(track.accompanied for track in tracks)


def input_tracks(
    inputs: Sequence[Path | str], fps: float | None = None, is_strict: bool = True, keep_masks: bool = False
) -> Iterator[Track | Skipped]:
    """Yield every track in a command's inputs, and every fault."""
    for clip in input_clips(inputs, fps):
        yield from [clip] if isinstance(clip, Skipped) else ClipReader(clip, is_strict, keep_masks).outcomes()


def usable_walks(outcomes: Iterator[Track | Skipped]) -> Iterator[Track | Skipped]:
    """Pass over the tracks that have no usable walk."""
    return (outcome for outcome in outcomes if isinstance(outcome, Skipped) or not outcome.problem)

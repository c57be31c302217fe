"""Following each person from frame to frame. When in doubt a track ends, for it must never mix two people."""

import math
import statistics
import zlib
from dataclasses import dataclass, field

import cv2
import numpy as np

from gaitkeras.media.frames import Frame
from gaitkeras.vision.detection import Box, Detection, box_areas, centre_and_height, shared_areas
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE, align, is_aligned

# A person who is out of sight for longer than this, in seconds, starts a new track.
LOST_SECONDS = 1.5
# A new track is dropped if it goes unseen for this long before it is confirmed.
TENTATIVE_SECONDS = 0.2
# A track is confirmed, and gets its number, once its sure sightings are this many, and fill this many seconds.
CONFIRMING_SIGHTINGS, CONFIRMING_SECONDS = 3, 0.25
# A track starts only from a detection with the first confidence, and one with the second is sure.
STARTING_CONFIDENCE, SURE_CONFIDENCE = 0.62, 0.79
# A track ends at this many sightings, which is five minutes or more, so that memory stays bounded.
MAX_SIGHTINGS = 15_000
# The speed is fitted to the sightings of this many seconds.
SPEED_SECONDS = 0.8
# In body heights, a person is this near to where they were expected, plus this much for each second unseen.
NEAR, DOUBT_PER_SECOND = 0.25, 0.35
# Until a track has a speed, its person may move this many heights a second.
FASTEST = 1.5
# A height changes by less than this factor between sightings.
MAX_GROWTH = 1.4
# One person's colours change by less than this, which is about a share of their brightness.
MAX_COLOUR_CHANGE = 0.33
# The remembered colours follow the light over this many seconds, which is too slowly to slide to a neighbour's.
COLOUR_SECONDS = 0.8
# After a gap, a person must fit their track this much better than any other, or it is left open who they are.
CLEAR_MARGIN = 0.15
# A blob that covers this share of somebody else's expected box may hold them too.
CLAIM = 0.3
# Somebody of at least this share of a person's height counts as their company.
COMPANY_HEIGHT = 0.6


@dataclass(slots=True)
class Sighting:
    """What a track keeps of one detection. `box` is in shares of the frame, and `rows` and `bulk` size the body."""

    frame: int
    time: float
    box: Box
    confidence: float
    is_cut_off: bool
    is_hidden: bool
    has_company: bool
    rows: float
    bulk: float
    silhouette: np.ndarray
    # The mask's place, in shares of the frame, and its shape and compressed pixels, if masks are kept.
    mask: tuple[Box, tuple[int, ...], bytes] | None

    @classmethod
    def of(
        cls, frame: Frame, found: Detection, is_shared: bool = False, has_company: bool = False, keep_mask: bool = False
    ) -> Sighting:
        rows, columns = frame.image.shape[:2]

        def shares(box: Box) -> Box:
            return box[0] / columns, box[1] / rows, box[2] / columns, box[3] / rows

        if found.box == (0, 0, columns, rows) and is_aligned(found.mask):
            silhouette, height, bulk = found.mask, float(SILHOUETTE_SIZE), 1 / SILHOUETTE_SIZE**2
        else:
            silhouette = align(found.mask)
            own_rows = max(cv2.boundingRect(found.mask)[3], 1)
            height = own_rows * (found.mask_box[3] - found.mask_box[1]) / len(found.mask)
            bulk = cv2.countNonZero(found.mask) / own_rows**2
        mask = (shares(found.mask_box), found.mask.shape, zlib.compress(found.mask.tobytes(), 1)) if keep_mask else None
        flags = found.is_cut_off, found.is_hidden or is_shared, has_company
        return cls(frame.index, frame.time, shares(found.box), found.confidence, *flags, height, bulk, silhouette, mask)


@dataclass(eq=False)
class _Followed:
    """A track that has not ended. `path` has the time, x, y and height of its latest sightings.

    Places are plain numbers, because NumPy would spend longer on them than a mask takes to decode.
    """

    width: float
    number: int = 0
    is_in_doubt: bool = False
    sightings: list[Sighting] = field(default_factory=list)
    path: list[tuple[float, ...]] = field(default_factory=list)
    speed: tuple[float, float] | None = None
    height: float = 0
    colours: np.ndarray | None = None

    def add(self, sighting: Sighting, found: Detection, is_shared: bool) -> None:
        self.sightings.append(sighting)
        if is_shared:  # The blob's middle is nobody's.
            return
        self.width = found.box[2] - found.box[0]
        self.path = [point for point in self.path if point[0] > sighting.time - SPEED_SECONDS]
        self.path.append((sighting.time, *centre_and_height(found.box)))
        times, xs, ys, heights = zip(*self.path, strict=True)
        # A mask that loses its head or its legs for a moment must not shrink the person.
        self.height = statistics.median_high(heights[-5:])
        if len(times) > 2 and times[-1] - times[0] > 0.1:
            self.speed = statistics.linear_regression(times, xs).slope, statistics.linear_regression(times, ys).slope
        if found.colours is not None and (self.colours is None or not found.is_hidden):
            old = (
                found.colours if self.colours is None else np.where(np.isnan(self.colours), found.colours, self.colours)
            )
            share = max(1 / len(self.sightings), min((times[-1] - times[-2:][0]) / COLOUR_SECONDS, 0.2))
            self.colours = old + share * np.nan_to_num(found.colours - old)

    def unseen(self, time: float) -> float:
        return time - self.path[-1][0]

    def expected(self, time: float) -> Box:
        (then, x, y, _), (across, down) = self.path[-1], self.speed or (0, 0)
        x, y = x + across * (time - then), y + down * (time - then)
        return x - self.width / 2, y - self.height / 2, x + self.width / 2, y + self.height / 2

    def cost(self, time: float, found: Detection) -> float:
        """Tell how badly a detection fits, from 0. Past any limit it is infinite."""
        (x, y, height), (own_x, own_y, own_height) = map(centre_and_height, (found.box, self.expected(time)))
        reach = NEAR + (FASTEST if self.speed is None else DOUBT_PER_SECOND) * self.unseen(time)
        misfits = [math.hypot(x - own_x, y - own_y) / own_height / reach]
        misfits.append(abs(math.log(height / own_height)) / math.log(MAX_GROWTH))
        if found.colours is not None and self.colours is not None:
            misfits.append(_colour_change(found.colours, self.colours) / MAX_COLOUR_CHANGE)
        return statistics.fmean(misfits) if max(misfits) <= 1 else math.inf


class Tracker:
    """Takes a frame's detections at a time, and hands back each track's number and sightings when it ends."""

    def __init__(self, separates_people: bool, keep_masks: bool = False, numbered: int = 0) -> None:
        self.separates_people, self.keep_masks = separates_people, keep_masks
        self._live: list[_Followed] = []
        self.numbered = self._earlier = numbered
        self._time = 0.0
        self._glimpse: list[Sighting] = []

    def expected(self, time: float) -> list[Box]:
        return [person.expected(time) for person in self._live]

    def unfinished(self) -> list[tuple[int, list[Sighting]]]:
        return [(person.number, person.sightings) for person in self._live if person.number]

    def update(self, frame: Frame, detections: list[Detection]) -> list[tuple[int, list[Sighting]]]:
        shared = self._shared(frame.time, detections)
        owners = self._owners(frame.time, detections, shared)
        heights = [found.box[3] - found.box[1] for found in detections]
        for at, found in enumerate(detections):
            if not owners[at] and found.confidence >= STARTING_CONFIDENCE:
                owners[at] = [_Followed(found.box[2] - found.box[0])]
                self._live += owners[at]
            has_company = sum(height > COMPANY_HEIGHT * heights[at] for height in heights) > 1
            for person in owners[at]:
                person.add(Sighting.of(frame, found, at in shared, has_company, self.keep_masks), found, at in shared)
                self._confirm(person)
        self._time = frame.time
        ended = [person for person in self._live if self._has_ended(person, frame)]
        self._live = [person for person in self._live if person not in ended]
        return self._handed_back(ended)

    def finish(self) -> list[tuple[int, list[Sighting]]]:
        """End every track. A user's masks are a person even if they are too few to be confirmed."""
        tracks, self._live = self._handed_back(self._live), []
        if self._glimpse and self.numbered == self._earlier and not self.separates_people:
            self.numbered += 1
            return [(self.numbered, self._glimpse)]
        return tracks

    def _handed_back(self, ended: list[_Followed]) -> list[tuple[int, list[Sighting]]]:
        self._glimpse = max([self._glimpse, *(person.sightings for person in ended if not person.number)], key=len)
        return [(person.number, person.sightings) for person in ended if person.number]

    def _shared(self, time: float, detections: list[Detection]) -> dict[int, list[_Followed]]:
        """Find the blobs that hold several people, and who they are."""
        if self.separates_people or not 0 < len(detections) < len(
            confirmed := [one for one in self._live if one.number]
        ):
            return {}
        expected = np.array([person.expected(time) for person in confirmed])
        covered = shared_areas(expected, np.array([found.box for found in detections])) / box_areas(expected)[:, None]
        claims: dict[int, list[_Followed]] = {}
        for person, row in zip(confirmed, covered, strict=True):
            if row.max() > CLAIM and person.sightings[-1].time == self._time:
                claims.setdefault(int(row.argmax()), []).append(person)
        return {blob: people for blob, people in claims.items() if len(people) > 1}

    def _owners(
        self, time: float, detections: list[Detection], shared: dict[int, list[_Followed]]
    ) -> list[list[_Followed]]:
        """Give each detection to its track, best fits first."""
        owners = [shared.get(at, []) for at in range(len(detections))]
        free = [one for one in self._live if not any(one in people for people in shared.values())]
        # A confirmed track outranks a glimpse, which may be of the same person.
        fits = sorted(
            (cost + (not person.number), place, at)
            for place, person in enumerate(free)
            for at, found in enumerate(detections)
            if at not in shared and (cost := person.cost(time, found)) < math.inf
        )
        while fits:
            least, best, at = fits[0]
            rivals = [place for cost, place, other in fits if other == at and cost < least + CLEAR_MARGIN]
            if len(rivals) > 1 and all(free[rival].unseen(self._time) > TENTATIVE_SECONDS for rival in rivals):
                for rival in rivals:
                    free[rival].is_in_doubt = True
                fits = [fit for fit in fits if fit[1] not in rivals]
            else:
                owners[at] = [free[best]]
                fits = [fit for fit in fits if fit[1] != best and fit[2] != at]
        return owners

    def _confirm(self, person: _Followed) -> None:
        seconds = person.sightings[-1].time - person.sightings[0].time
        if person.number or seconds < CONFIRMING_SECONDS:
            return
        # What only resembles a person passes for one in a few frames, and a fast camera gives it more tries.
        needed = max(CONFIRMING_SIGHTINGS, CONFIRMING_SECONDS * (len(person.sightings) - 1) / seconds)
        if sum(seen.confidence >= SURE_CONFIDENCE for seen in person.sightings) >= needed:
            self.numbered += 1
            person.number = self.numbered

    def _has_ended(self, person: _Followed, frame: Frame) -> bool:
        unseen, last = person.unseen(frame.time), person.sightings[-1]
        if not person.number:
            return unseen > TENTATIVE_SECONDS or frame.time - person.sightings[0].time > LOST_SECONDS
        # Whoever comes back in at the edge where somebody left may be another person.
        has_left = min(last.box[0], 1 - last.box[2]) <= 0 and unseen > TENTATIVE_SECONDS
        return person.is_in_doubt or has_left or unseen > LOST_SECONDS or len(person.sightings) >= MAX_SIGHTINGS


def _colour_change(first: np.ndarray, second: np.ndarray) -> float:
    """Compare clothes in the bands that show in both. Light changes the brightness of all bands alike, but not hue."""
    ratios = np.log((first + 20) / (second + 20))
    ratios = ratios[~np.isnan(ratios[:, 0])]
    if not len(ratios):
        return MAX_COLOUR_CHANGE
    brightness = ratios.mean(1, keepdims=True)
    return float(
        np.sqrt(np.square(brightness - brightness.mean() / 2).mean() + 6 * np.square(ratios - brightness).mean())
    )

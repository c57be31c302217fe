"""A video with each track's box, name and silhouette drawn on it."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from gaitkeras._support.files import staged
from gaitkeras.errors import GaitError
from gaitkeras.media.footage import OpenClip, as_bgr
from gaitkeras.media.sources import VIDEO_SUFFIXES, input_clips, without_faults
from gaitkeras.recognition.gallery import UNKNOWN
from gaitkeras.recognition.recogniser import Match
from gaitkeras.vision.reading import Track
from gaitkeras.vision.silhouettes import SILHOUETTE_SIZE

NAMED, STRANGER, BLACK = (110, 220, 60), (40, 190, 255), (0, 0, 0)
LONGEST_SIDE = 1920
# A frame between two that were used keeps the earlier one's marks.
HELD_SECONDS = 0.15

# The box as shares of the frame, the label, its colour and the packed silhouette.
Mark = tuple[np.ndarray, str, tuple[int, int, int], bytes]


class Rendering:
    def __init__(self, inputs: Sequence[Path | str], path: Path) -> None:
        if len(inputs) != 1 or Path(inputs[0]).suffix.lower() not in VIDEO_SUFFIXES:
            raise GaitError("--render draws on one video: give a single video file as the input")
        if path.suffix.lower() != ".mp4":
            raise GaitError(f"cannot render to {path}: give a name that ends in .mp4")
        if path.exists():
            raise GaitError(f"{path} already exists: choose another name for --render, or delete it")
        self.inputs, self.path = inputs, path
        self._marks: dict[int, list[Mark]] = defaultdict(list)

    def add(self, track: Track, match: Match) -> None:
        label = f"{track.number}: {match.name or UNKNOWN} ({match.score:.2f})"
        for frame in range(track.frames[0], track.frames[-1] + 1):
            at = np.searchsorted(track.frames, frame, "right") - 1
            if frame - track.frames[at] <= HELD_SECONDS * track.rate:
                box = np.array([0, 0, 1, 1]) if track.boxes is None else track.boxes[at]
                packed = zlib.compress(track.silhouettes[at].tobytes(), 1)
                self._marks[frame].append((box, label, NAMED if match.name else STRANGER, packed))

    def write(self) -> None:
        if not self._marks:
            return
        (clip,) = without_faults(input_clips(self.inputs))
        with OpenClip(clip) as opened, staged(self.path) as scratch:
            frames = map(_fitted, opened.footage(searched=True)())
            first, written = next(frames), 0
            codec, rate = cv2.VideoWriter.fourcc(*"mp4v"), opened.rate / opened.step
            writer = cv2.VideoWriter(str(scratch.absolute()), codec, rate, first.shape[1::-1])
            for frame in chain([first], frames):
                for mark in self._marks.get(written * opened.step, []):
                    _draw(frame, mark)
                writer.write(frame)
                written += 1
            writer.release()
            # OpenCV's writer never raises.
            if cv2.VideoCapture(str(scratch.absolute())).get(cv2.CAP_PROP_FRAME_COUNT) != written:
                raise GaitError(f"cannot write {self.path}: check the folder's permissions and the free space")


@cache
def _font_for(letters: str) -> cv2.FontFace:
    """OpenCV's own font stops after Latin and Cyrillic: other scripts need one of the system's."""
    if max(letters, default="") >= "\u0500":
        from matplotlib.font_manager import fontManager, get_font

        for entry in fontManager.ttflist:
            if "Last Resort" not in entry.name and all(map(get_font(entry.fname).get_char_index, map(ord, letters))):
                return cv2.FontFace(entry.fname)
    return cv2.FontFace("sans")


def _fitted(frame: np.ndarray) -> np.ndarray:
    scale = LONGEST_SIDE / max(frame.shape)
    return as_bgr(frame if scale >= 1 else cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _draw(frame: np.ndarray, mark: Mark) -> None:
    box, label, colour, packed = mark
    rows, columns = frame.shape[:2]
    left, top, right, bottom = (box * (columns, rows, columns, rows)).astype(int).tolist()
    cv2.rectangle(frame, (left, top), (right, bottom), colour, max(1, rows // 300))
    side = min(max((bottom - top) // 3, SILHOUETTE_SIZE // 2), rows, columns)
    silhouette = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(SILHOUETTE_SIZE, SILHOUETTE_SIZE)
    x, y = right if right + side <= columns else max(left - side, 0), min(top, rows - side)
    frame[y : y + side, x : x + side] = cv2.resize(silhouette, (side, side))[..., None]
    font, size = _font_for("".join(sorted(filter(str.isalpha, set(label))))), max(12, rows // 36)
    width = cv2.getTextSize((columns, rows), label, (0, size), font, size)[2] + 6
    x, y = max(min(left, columns - width), 0), max(top, size + 6)
    cv2.rectangle(frame, (x, y - size - 6), (x + width, y), colour, cv2.FILLED)
    cv2.putText(frame, label, (x + 3, y - 5), BLACK, font, size)

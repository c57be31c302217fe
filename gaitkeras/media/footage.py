"""A clip's frames, decoded one at a time and within limits."""

import io
import math
import posixpath
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gaitkeras.errors import GaitError, Refused, first_line
from gaitkeras.media.archives import Content, content_bytes
from gaitkeras.media.arrays import load_frames
from gaitkeras.media.sources import MAX_FRAMES, Clip, Skipped, too_many_frames
from gaitkeras.vision.gait_frames import Footage
from gaitkeras.vision.silhouettes import FRAME_RATE

# A video that is searched for walks is never held whole: this is a day at 60 frames a second.
MAX_SEARCHED_FRAMES = 5_184_000
MAX_PIXELS = 8192 * 8192
# A PNG holds at most 8 × 1,032 pixels a byte, so most masks are too short to need their header read first.
SAFE_PNG_BYTES = MAX_PIXELS // (8 * 1032)


class OpenClip(ExitStack):
    """`damaged` gathers the images that were left out. `rate` is in frames a second, once `footage` is called."""

    def __init__(self, clip: Clip) -> None:
        super().__init__()
        self.clip, self.rate, self.step = clip, float(FRAME_RATE), 1
        self.damaged: dict[str, Skipped] = {}

    def footage(self, searched: bool = False) -> Footage:
        """A video that is `searched` may be long, and gives only every `step`th frame if it has many a second."""
        clip, limit = self.clip, MAX_SEARCHED_FRAMES if searched and self.clip.form == "video" else MAX_FRAMES
        if clip.form == "video":
            path = self._on_disk(clip.content)
            self.rate = _rate_of(path)
            self.step = max(1, int(self.rate / FRAME_RATE + 0.1)) if searched else 1
            return _checked(lambda: _video(path, self.step, limit), limit)
        if clip.form == "pickle":
            frames = load_frames(_read(clip.content))
            return _checked(lambda: iter(frames), limit)
        return _checked(self._images, limit)

    def glimpses(self, step: int) -> Iterator[np.ndarray]:
        """Every `step`th frame. The images between are not decoded."""
        return self._images(step) if self.clip.form == "images" else islice(self.footage()(), 0, None, step)

    def background(self) -> Footage | None:
        if self.clip.background is None:
            return None
        path = self._on_disk(self.clip.background)
        footage = _checked(lambda: _video(path, 1, MAX_FRAMES), MAX_FRAMES)
        try:
            return footage if sum(1 for _ in footage()) else None
        except GaitError as error:
            self._skip("(its bkgrd clip)", error)
            return None

    def _images(self, step: int = 1) -> Iterator[np.ndarray]:
        for name, content in islice(self.clip.files.items(), 0, None, step):
            try:
                yield _image(_read(content))
            except GaitError as error:
                self._skip(name, error)

    def _skip(self, name: str, error: GaitError) -> None:
        self.damaged[name] = Skipped(posixpath.join(self.clip.path.removesuffix(f"/{name}"), name), str(error))

    def _on_disk(self, content: Content) -> Path:
        if isinstance(content, Path):
            return content.absolute()
        path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "clip"
        path.write_bytes(content)
        return path


def as_bgr(frame: np.ndarray) -> np.ndarray:
    if frame.dtype != np.uint8:
        frame = cv2.convertScaleAbs(frame, alpha=1 / 257 if frame.dtype == np.uint16 else 255)
    return frame if frame.ndim == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)


def _read(content: Content) -> bytes:
    try:
        return content_bytes(content)
    except OSError as error:
        raise GaitError(first_line(error)) from error


def _image(encoded: bytes) -> np.ndarray:
    if len(encoded) > SAFE_PNG_BYTES or not encoded.startswith(b"\x89PNG"):
        _check_size(1, 1, _pixels_of(encoded))
    try:
        image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        image = None
    if image is None:
        raise GaitError("not a whole image")
    return image


def _pixels_of(encoded: bytes) -> float:
    """Read the size from an image's header, since a small file can unpack to gigabytes."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(encoded)) as image:
            return image.width * image.height
    except Image.DecompressionBombError:
        return math.inf
    except (OSError, ValueError):
        return 0  # OpenCV knows a few kinds of TIFF that Pillow does not.


def _rate_of(path: Path) -> float:
    rate = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FPS)
    return rate if 1 <= rate < 1000 else FRAME_RATE


def _video(path: Path, step: int, limit: int) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        promised, count = capture.get(cv2.CAP_PROP_FRAME_COUNT), 0
        _check_size(promised, limit, capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        while capture.grab():
            if count % step == 0 and (frame := capture.retrieve()[1]) is not None:
                yield frame
            count += 1
        # Some containers only estimate their length.
        if count < 0.9 * promised - 1:
            raise GaitError(f"the video is cut short, at {count} of {promised:.0f} frames")
    finally:
        capture.release()


def _check_size(frames: float, limit: int, pixels: float = 0) -> None:
    if frames > limit:
        raise too_many_frames(limit)
    if pixels > MAX_PIXELS:
        raise Refused("frames over 8192×8192; scale them down")


def _checked(footage: Footage, limit: int) -> Footage:
    def frames() -> Iterator[np.ndarray]:
        count = 0
        for count, frame in enumerate(footage(), 1):
            _check_size(count, limit, frame.shape[0] * frame.shape[1])
            yield frame
        if not count:
            raise GaitError("it has no frame that can be read")

    return frames

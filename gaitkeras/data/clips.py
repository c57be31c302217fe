"""Decoding a clip into a sampled walk: the per-walk work of conversion and prediction. No TensorFlow."""

import posixpath
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from gaitkeras.data.pickles import load_frames
from gaitkeras.data.sources import Clip, Skipped
from gaitkeras.data.trees import Content, content_bytes
from gaitkeras.errors import GaitError, first_line
from gaitkeras.vision.gait_frames import Footage, SampledWalk, kind_of, sample_masks, sample_scenes
from gaitkeras.vision.sampling import Sampling, encode_scene
from gaitkeras.walks import InputKind

MAX_FRAMES = 20_000
MAX_PIXELS = 8192 * 8192


def read_clip(
    clip: Clip, sampling: Sampling, wanted: InputKind | None = None
) -> tuple[SampledWalk | None, list[Skipped]]:
    """Return the walk, or None if it is unusable, and whatever was left out.

    `wanted` is a model's input kind: silhouettes are cut out of RGB footage for it, but masks cannot become RGB.
    """
    damaged: dict[str, Skipped] = {}

    def skip(name: str, reason: str) -> None:
        damaged[name] = Skipped(posixpath.join(clip.path.removesuffix(f"/{name}"), name), reason)

    try:
        with ExitStack() as stack:
            footage = _checked(_footage(clip, stack, skip))
            if kind_of(footage) == "silhouette":
                if wanted == "rgb":
                    raise GaitError("it shows silhouettes, but the model was trained on RGB: give it the video")
                walk = sample_masks(footage, sampling)
            elif wanted and clip.form == "images" and len(clip.files) == 1:
                walk = _photograph(next(footage()), wanted)
            else:
                background = _background(clip, stack, skip)
                walk = sample_scenes(lambda: map(_as_bgr, footage()), sampling, background, wanted or "rgb")
    except GaitError as error:
        return None, [*damaged.values(), Skipped(clip.path, str(error), clip.walk)]
    return walk, list(damaged.values())


def _photograph(image: np.ndarray, wanted: InputKind) -> SampledWalk:
    if wanted == "silhouette":
        raise GaitError("it is an RGB image, but the model was trained on silhouettes: give it masks or a video")
    return SampledWalk("rgb", [encode_scene(_as_bgr(image))], np.zeros(1, int), np.empty(0))


def _as_bgr(frame: np.ndarray) -> np.ndarray:
    if frame.dtype != np.uint8:
        frame = cv2.convertScaleAbs(frame, alpha=1 / 257 if frame.dtype == np.uint16 else 255)
    return frame if frame.ndim == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)


def _footage(clip: Clip, stack: ExitStack, skip: Callable[[str, str], None]) -> Footage:
    if clip.form == "video":
        return _video(clip.content, stack)
    if clip.form == "pickle":
        frames = load_frames(_read(clip.content))
        return lambda: iter(frames)
    if len(clip.files) > MAX_FRAMES:
        raise GaitError(f"refused: over {MAX_FRAMES:,} frames; cut it into walks")

    def images() -> Iterator[np.ndarray]:
        for name, content in clip.files.items():
            try:
                yield _image(_read(content))
            except GaitError as error:
                skip(name, str(error))

    return images


def _background(clip: Clip, stack: ExitStack, skip: Callable[[str, str], None]) -> Footage | None:
    if clip.background is None:
        return None
    footage = _checked(_video(clip.background, stack))
    try:
        frames = sum(1 for _ in footage())
    except GaitError as error:
        skip("(its bkgrd clip)", str(error))
        return None
    return footage if frames else None


def _read(content: Content) -> bytes:
    try:
        return content_bytes(content)
    except OSError as error:
        raise GaitError(first_line(error)) from error


def _image(encoded: bytes) -> np.ndarray:
    try:
        image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        image = None
    if image is None:
        raise GaitError("not a whole image")
    return image


def _video(content: Content, stack: ExitStack) -> Footage:
    if isinstance(content, bytes):
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "clip"
        path.write_bytes(content)
    else:
        path = content.absolute()

    def frames() -> Iterator[np.ndarray]:
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
        try:
            promised, count = capture.get(cv2.CAP_PROP_FRAME_COUNT), 0
            if promised > MAX_FRAMES:
                raise GaitError(f"refused: over {MAX_FRAMES:,} frames; cut it into walks")
            while (frame := capture.read()[1]) is not None:
                count += 1
                yield frame
            # Some containers only estimate their length.
            if count < 0.9 * promised - 1:
                raise GaitError(f"the video is cut short, at {count} of {promised:.0f} frames")
        finally:
            capture.release()

    return frames


def _checked(footage: Footage) -> Footage:
    def frames() -> Iterator[np.ndarray]:
        count = 0
        for count, frame in enumerate(footage(), 1):
            if count > MAX_FRAMES or frame.shape[0] * frame.shape[1] > MAX_PIXELS:
                raise GaitError(f"refused: over {MAX_FRAMES:,} frames, or frames over 8192×8192")
            yield frame
        if not count:
            raise GaitError("it has no frame that can be read")

    return frames

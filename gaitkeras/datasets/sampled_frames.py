"""Decoding a clip into a sampled walk: the per-walk work of conversion and prediction. No TensorFlow."""

import numpy as np

from gaitkeras.datasets.sampling import Sampling, encode_scene
from gaitkeras.errors import GaitError
from gaitkeras.media.footage import OpenClip, as_bgr
from gaitkeras.media.sources import Clip, Skipped
from gaitkeras.vision.gait_frames import SampledWalk, kind_of, sample_masks, sample_scenes
from gaitkeras.walks import InputKind


def read_clip(
    clip: Clip, sampling: Sampling, wanted: InputKind | None = None
) -> tuple[SampledWalk | None, list[Skipped]]:
    """Return the walk, or None if it is unusable, and whatever was left out.

    `wanted` is a model's input kind: silhouettes are cut out of RGB footage for it, but masks cannot become RGB.
    """
    with OpenClip(clip) as opened:
        try:
            footage = opened.footage()
            if kind_of(footage) == "silhouette":
                if wanted == "rgb":
                    raise GaitError("it shows silhouettes, but the model was trained on RGB: give it the video")
                walk = sample_masks(footage, opened.rate, sampling)
            elif wanted and clip.form == "images" and len(clip.files) == 1:
                walk = _photograph(next(footage()), wanted)
            else:
                background = opened.background()
                walk = sample_scenes(lambda: map(as_bgr, footage()), opened.rate, sampling, background, wanted or "rgb")
        except GaitError as error:
            return None, [*opened.damaged.values(), Skipped(clip.path, str(error), clip.walk)]
    return walk, list(opened.damaged.values())


def _photograph(image: np.ndarray, wanted: InputKind) -> SampledWalk:
    if wanted == "silhouette":
        raise GaitError("it is an RGB image, but the model was trained on silhouettes: give it masks or a video")
    return SampledWalk("rgb", [encode_scene(as_bgr(image))], np.zeros(1, int), np.empty(0))

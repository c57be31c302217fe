"""What a fit reads for each frame: its cached feature, its cached tokens, or its pixels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import tensorflow as tf

from gaitkeras._support.console import say
from gaitkeras.datasets.decoding import decode_frames
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.evaluation.splits import walks_of
from gaitkeras.vit.backbone import token_shape
from gaitkeras.vit.extractor import Extractor
from gaitkeras.vit.feature_cache import FeatureCache
from gaitkeras.vit.pretrained import Pretrained
from gaitkeras.walks import Walk

Level = Literal["features", "tokens", "frames"]


@dataclass(frozen=True)
class Inputs:
    """`take` turns a tensor of row numbers in a split's table into the model's inputs."""

    level: Level
    take: Callable[[Any], Any]


class InputStore:
    """Runs the frozen stages once over all of a run's walks, then serves each fit."""

    def __init__(
        self,
        walks: EncodedWalks,
        frames: int,
        pretrained: Pretrained,
        precision: str,
        calibration: np.ndarray,
        finetune: int | str,
    ) -> None:
        self.folder = walks.folder
        self.level: Level = "frames"
        self.files: dict[Walk, Path] = {}
        if isinstance(finetune, str):
            return
        cache = FeatureCache(Extractor(pretrained, precision, calibration, finetune))
        token_bytes = 2 * int(np.prod(token_shape(pretrained.backbone)))
        if finetune and not cache.has_room(walks, frames * token_bytes):
            say(f"{cache.folder} lacks room for the frozen blocks' output, so they will run in every epoch.")
            return
        self.level = "tokens" if finetune else "features"
        self.files = cache.fill(walks)

    def inputs(self, table: pd.DataFrame) -> Inputs:
        rows = list(zip(walks_of(table), table["frame"].tolist(), strict=True))
        walks = frozenset(walk for walk, _ in rows)
        if self.level == "tokens":
            return Inputs("tokens", _token_reader([(self.files[walk], frame) for walk, frame in rows]))
        by_walk: Iterable[tuple[Walk, Any]] = (
            ((walk, np.load(self.files[walk])) for walk in walks) if self.files else EncodedWalks(self.folder, walks)
        )
        held = dict(by_walk)
        if self.level == "features":
            features = tf.constant(np.stack([held[walk][frame] for walk, frame in rows]))
            return Inputs("features", lambda numbers: tf.gather(features, numbers))
        # Encoded frames are small, and holding them allows a full shuffle that can be resumed.
        encoded = tf.constant([held[walk][frame] for walk, frame in rows])
        return Inputs("frames", lambda numbers: decode_frames(tf.gather(encoded, numbers)))


def _token_reader(places: list[tuple[Path, int]]) -> Callable[[Any], Any]:
    """Tokens take 0.4 MB a frame, so they stay on disk."""
    sample = np.load(places[0][0], mmap_mode="r")
    shape, header, size = sample.shape[1:], sample.offset, sample[0].nbytes

    def read(numbers: np.ndarray) -> np.ndarray:
        batch = np.empty((len(numbers), *shape), np.float16)
        for tokens, number in zip(batch, numbers, strict=True):
            file, frame = places[number]
            with file.open("rb") as stream:
                stream.seek(header + frame * size)
                stream.readinto(tokens.data)
        return batch

    return lambda numbers: tf.ensure_shape(tf.numpy_function(read, [numbers], tf.float16), (numbers.shape[0], *shape))

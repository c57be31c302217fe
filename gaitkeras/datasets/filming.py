"""Video drawn from masks: a clothed figure and its shadow before a textured wall, as a cheap camera records it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from gaitkeras.media.video import h264_writer

# The sensor's noise, in grey levels.
NOISE = 3
# The light drifts by this share.
DRIFT = 0.15
# This many frames of noise are drawn, and then reused.
NOISE_FRAMES = 7


def film(masks: Iterable[np.ndarray], seed: int) -> Iterator[np.ndarray]:
    """The seed decides the scene, the clothes, the shadow and the drift. Clothes may happen to match the wall."""
    random = np.random.default_rng(seed)
    masks = iter(masks)
    first = next(masks)
    size = first.shape[::-1]

    def texture(spread: float, *scales: int) -> np.ndarray:
        layers = [random.normal(0, spread, (cells, cells, 3)).astype(np.float32) for cells in scales]
        return np.sum([cv2.resize(layer, size, interpolation=cv2.INTER_CUBIC) for layer in layers], 0)

    wall = (random.uniform(100, 180, 3).astype(np.float32) + texture(10, 3, 9, 27, 81)).clip(0, 255).astype(np.uint8)
    hair, shirt, trousers = random.uniform(15, 70, 3), random.uniform(20, 230, 3), random.uniform(20, 110, 3)
    folds, shade, slant = texture(5, 40), random.uniform(0.55, 0.8), random.uniform(-0.9, 0.9)
    phase = random.uniform(0, 2 * np.pi)
    # Raised above zero, so that it adds in bytes.
    noises = random.normal(4 * NOISE, NOISE, (NOISE_FRAMES, *wall.shape)).clip(0).round().astype(np.uint8)
    for index, mask in enumerate(chain([first], masks)):
        frame = wall.copy()
        _, top, _, height = cv2.boundingRect(mask)
        if height:
            feet = top + height
            flat = np.array([[1, -slant / 2, slant / 2 * feet], [0, -0.12, 1.12 * feet - 3]])
            shadow = cv2.blur(cv2.warpAffine(mask, flat, size), (5, 3))
            frame = cv2.multiply(
                frame, cv2.merge([255 - cv2.convertScaleAbs(shadow, alpha=1 - shade)] * 3), scale=1 / 255
            )
            rows, columns = np.nonzero(mask)
            part = np.searchsorted([0.13, 0.52], (rows - top) / height)
            frame[rows, columns] = (np.stack([hair, shirt, trousers])[part] + folds[rows, columns]).clip(0, 255)
        light = 1 + DRIFT * np.sin(phase + index / 40)
        noise = noises[random.integers(NOISE_FRAMES)]
        yield cv2.addWeighted(cv2.GaussianBlur(frame, (3, 3), 0.6), light, noise, 1, -4 * NOISE)


def write_video(path: Path, images: Iterable[np.ndarray], rate: float = 25) -> Path:
    """Write BGR images as H.264 in an MP4 file, whatever the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, h264_writer(file) as write:
        for index, image in enumerate(images):
            write(image, index / rate)
    return path

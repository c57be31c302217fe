"""Draws the README's picture: `python -m docs.picture` in a clone."""

import tempfile
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

import gaitkeras
from gaitkeras.datasets.filming import film, write_video
from gaitkeras.datasets.synthetic import Walker
from gaitkeras.vision.silhouettes import align

FRAMES, HEIGHT, WIDTH, BODY = 60, 330, 1000, 250


def video(path: Path, seeds: list[int], take: int) -> Path:
    masks = np.zeros((FRAMES, HEIGHT, WIDTH + 2 * BODY), np.uint8)
    for place, seed in enumerate(seeds):
        for index, pose in zip(range(FRAMES), cycle(Walker.from_seed(seed).walk("nm", 90, take, FRAMES))):
            left = 1100 - 300 * place - 6 * index
            masks[index, 50 : 50 + BODY, left : left + BODY] |= np.uint8(255) * (
                cv2.resize(align(pose), (BODY, BODY)) > 127
            )
    return write_video(path, film(masks[..., BODY:-BODY].copy(), 3))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, seed in zip("ABC", (1, 2, 3), strict=True):
            gaitkeras.enroll(f"Walker {name}", video(folder / "one.mp4", [seed], 1), gallery=folder / "people.db")
        hall = video(folder / "hall.mp4", [1, 7, 2], 2)
        gaitkeras.identify(hall, gallery=folder / "people.db", render=folder / "out.mp4")
        rendered = cv2.VideoCapture(str(folder / "out.mp4"))
        rendered.set(cv2.CAP_PROP_POS_FRAMES, FRAMES // 2)
        cv2.imwrite(Path(__file__).with_name("identify.jpg"), rendered.read()[1], [cv2.IMWRITE_JPEG_QUALITY, 85])

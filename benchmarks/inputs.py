"""Synthetic inputs of any size. Each function fills a new folder, and returns what a command takes."""

import io
import os
import pickle
import sqlite3
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from itertools import cycle, islice, product
from pathlib import Path

import cv2
import numpy as np

import gaitkeras
from gaitkeras.datasets.filming import film, write_video
from gaitkeras.datasets.synthetic import Walker
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.vision.silhouettes import align
from gaitkeras.walks import TAKES

WALK_FRAMES = 80
# Only this many people are drawn; the rest repeat them, which only the feature cache would notice.
DRAWN_PEOPLE = 2
WALKS_EACH = 4


@cache
def _masks(person: int, condition: str, take: int) -> np.ndarray:
    return Walker.from_seed(person).walk(condition, 90, take, WALK_FRAMES)


def _each(folder: Path, walks: int, write: Callable[[Path, np.ndarray], object]) -> Path:
    """Have `write` fill a folder for each walk, in CASIA-B's layout."""
    takes = [(condition, take) for condition, last in TAKES.items() for take in range(1, last + 1)]
    written: dict[tuple[int, str, int], Path] = {}
    for person, (condition, take) in islice(product(range(walks), takes), walks):
        place, key = folder / f"{person + 1:03d}/{condition}-{take:02d}/090", (person % DRAWN_PEOPLE, condition, take)
        place.mkdir(parents=True)
        if written.setdefault(key, place) == place:
            write(place, _masks(*key))
        else:
            for file in written[key].iterdir():
                os.link(file, place / file.name)
    return folder


def pngs(folder: Path, walks: int) -> Path:
    def write(place: Path, masks: np.ndarray) -> None:
        for number, mask in enumerate(masks):
            cv2.imwrite(place / f"{number:03d}.png", mask)

    return _each(folder, walks, write)


def archive(folder: Path, walks: int) -> Path:
    """A zip of each subject's `.tar.gz`, as CASIA-B is downloaded."""
    tree = pngs(folder / "tree", walks)
    with zipfile.ZipFile(folder / "download.zip", "w") as download:
        for subject in sorted(tree.iterdir()):
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1, dereference=True) as tar:
                tar.add(subject, subject.name)
            download.writestr(f"{subject.name}.tar.gz", packed.getvalue())
    return folder / "download.zip"


def pickles(folder: Path, walks: int) -> Path:
    def write(place: Path, masks: np.ndarray) -> None:
        (place / "090.pkl").write_bytes(pickle.dumps(np.stack([align(mask) for mask in masks])))

    return _each(folder, walks, write)


def videos(folder: Path, walks: int) -> Path:
    return _each(folder, walks, lambda place, masks: write_video(place / "walk.avi", film(masks, 3)))


def records(folder: Path, walks: int, frames: int = 6) -> Path:
    gaitkeras.convert(pickles(folder / "source", walks), folder / "data", frames=frames)
    return folder / "data"


def crossings(folder: Path, seconds: float, size: tuple[int, int] = (960, 540), rate: int = 30) -> Path:
    """A video in which somebody crosses the whole view every four seconds."""
    poses = Walker.from_seed(1).walk("nm", 90, 1, 50)
    width = round(240 * size[0] / size[1])
    masks = np.zeros((100, 240, width + 200), np.uint8)
    for index, (mask, pose) in enumerate(zip(masks, cycle(poses), strict=False)):
        left = round(width * (1 - index / 100))
        mask[20:220, left : left + 200] = 255 * (cv2.resize(align(pose), (200, 200)) > 127)
    frames = [cv2.resize(frame, size) for frame in film(masks[..., 100:-100].copy(), 3)]
    retimed = [frames[index * 25 // rate] for index in range(4 * rate)]
    return write_video(folder / "video.mp4", islice(cycle(retimed), round(seconds * rate)), rate)


def gallery(folder: Path, walks: int) -> Path:
    """One enrolled walk, which is kept beside it, and random vectors: embedding so many would take half an hour."""
    file, encoder, random = folder / "gallery.db", StoredEncoder.load(), np.random.default_rng(0)
    gaitkeras.enroll("A", pickles(folder / "probe", 1), gallery=file)
    with closing(sqlite3.connect(file)) as database, database:
        for walk in range(100, 99 + walks):
            person = walk // WALKS_EACH
            vector = random.standard_normal(encoder.design.size, np.float32) / encoder.design.size**0.5
            database.execute("INSERT OR IGNORE INTO people VALUES (?, ?, ?)", (person, str(person), str(person)))
            database.execute("INSERT INTO walks VALUES (?, ?, ?, '')", (walk, person, str(walk)))
            database.execute("INSERT INTO vectors VALUES (?, ?, ?)", (walk, encoder.fingerprint, vector.astype("<f2")))
    return file


def model(folder: Path, name: str) -> Path | str:
    """The packaged encoder, or a ViT's fit."""
    if name == "encoder":
        return "packaged"
    from experiments.angle_sweep import PROTOCOL

    PROTOCOL.run(data=records(folder, 10), model=name, views=[90], epochs=1, export=False, out=folder / "run")
    return folder / "run/view-090"


def aligned_walks(source: Path) -> Iterator[np.ndarray]:
    return (pickle.loads(file.read_bytes()) for file in sorted(source.rglob("*.pkl")))

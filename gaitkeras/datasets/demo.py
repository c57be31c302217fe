"""The data that experiments use when none is given: synthetic walkers in CASIA-B's layout, converted as usual."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from filelock import FileLock

from gaitkeras._support.console import say
from gaitkeras._support.files import cache_folder, digest, staged
from gaitkeras.datasets.convert import convert
from gaitkeras.datasets.metadata import DATA_FORMAT, METADATA_FILE, SYNTHETIC_NOTICE
from gaitkeras.datasets.synthetic import Walker
from gaitkeras.errors import GaitError
from gaitkeras.media.sources import SYNTHETIC_MARK
from gaitkeras.walks import VIEWS, Walk

# The fewest takes with which every protocol has something to train and to test on.
DEMO_TAKES = (("nm", 1), ("nm", 5), ("bg", 1), ("cl", 1))
# The number of people that are drawn.
DEMO_SUBJECTS = 3
# The number of frames in each of their walks.
DEMO_FRAMES = 20


def write_walkers(
    folder: Path,
    subjects: int = DEMO_SUBJECTS,
    takes: Sequence[tuple[str, int]] = DEMO_TAKES,
    views: Sequence[int] = VIEWS,
    frames: int = DEMO_FRAMES,
) -> None:
    """Write 320×240 masks as `001/nm-01/090/001-nm-01-090-001.png` into a new folder."""
    if folder.exists():
        raise GaitError(f"{folder} already exists: choose a new folder")
    with staged(folder, private=False) as root:
        root.mkdir()
        (root / SYNTHETIC_MARK).write_text(SYNTHETIC_NOTICE + "\n", encoding="utf-8")
        for number, (condition, take), view in product(range(1, subjects + 1), takes, views):
            walk = Walk(f"{number:03d}", condition, take, view)
            place = root / walk.subject / f"{condition}-{take:02d}" / f"{view:03d}"
            place.mkdir(parents=True)
            for index, mask in enumerate(Walker.from_seed(100 + number).walk(condition, view, take, frames), 1):
                cv2.imencode(".png", mask)[1].tofile(place / f"{walk}-{index:03d}.png")


def demo_data(subjects: int = DEMO_SUBJECTS) -> Path:
    """Return the converted walkers, which are made once and kept in the cache."""
    data = cache_folder() / "synthetic" / digest(DATA_FORMAT, DEMO_TAKES, subjects, DEMO_FRAMES)
    data.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(data.with_suffix(".lock")):
        if not (data / METADATA_FILE).exists():
            say("No --data given: drawing synthetic walkers.")
            with TemporaryDirectory() as scratch:
                write_walkers(Path(scratch) / "walkers", subjects)
                convert(Path(scratch) / "walkers", data)
    return data

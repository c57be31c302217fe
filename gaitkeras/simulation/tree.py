"""Writing simulated people as a source of walks, in CASIA-B's layout."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from gaitkeras._support.console import progress
from gaitkeras._support.files import staged
from gaitkeras._support.threads import threaded
from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE
from gaitkeras.errors import GaitError
from gaitkeras.media.sources import SYNTHETIC_MARK
from gaitkeras.simulation.bodies import bodies
from gaitkeras.simulation.camera import Camera
from gaitkeras.simulation.people import Person
from gaitkeras.simulation.skeleton import Body
from gaitkeras.vision.silhouettes import mirrored

# This share of the walks is seen from above.
HIGH_SHARE = 0.2
# Those cameras look down by between these angles, in degrees.
HIGH_ELEVATIONS = (8, 45)
# Between these views a walker clearly goes to the right. An encoder mirrors such a walk before it reads it.
RIGHTWARD = (188, 352)


def write_people(folder: Path, people: int, walks: int, frames: int, seed: int, one_way: bool) -> None:
    """Write aligned silhouettes as `s0-00001/nm-01/090/090.npz` into a new folder. The seed is part of each name."""

    def write(number: int, body: Body) -> None:
        random, takes = np.random.default_rng([seed, number]), Counter[str]()
        person = Person.drawn(body, random)
        for _ in range(walks):
            outfit = person.outfit.on_one_walk(random)
            camera = Camera.drawn(random, HIGH_ELEVATIONS if random.random() < HIGH_SHARE else None)
            silhouettes, view = person.walk(outfit, camera, frames, random), int(camera.view)
            if one_way and RIGHTWARD[0] <= view < RIGHTWARD[1]:
                silhouettes, view = mirrored(silhouettes), 360 - view
            condition = "bg" if outfit.bag else "nm" if outfit.top == person.outfit.top else "cl"
            takes[condition] += 1
            place = root / f"s{seed}-{number:05d}" / f"{condition}-{takes[condition]:02d}" / f"{view:03d}"
            place.mkdir(parents=True)
            np.savez_compressed(place / f"{view:03d}.npz", silhouettes)

    if folder.exists():
        raise GaitError(f"{folder} already exists: choose a new folder")
    with staged(folder, private=False) as root:
        root.mkdir()
        (root / SYNTHETIC_MARK).write_text(SYNTHETIC_NOTICE + "\n", encoding="utf-8")
        for _ in progress(threaded(write, enumerate(islice(bodies(seed), people), 1)), "Simulating", people, "person"):
            pass

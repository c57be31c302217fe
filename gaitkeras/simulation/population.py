"""A population of simulated people: their labelled walks, in memory or as a folder in CASIA-B's layout."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from gaitkeras._support.console import progress
from gaitkeras._support.files import staged
from gaitkeras._support.threads import threaded
from gaitkeras.errors import GaitError
from gaitkeras.media.sources import SYNTHETIC_MARK
from gaitkeras.simulation.bodies import bodies
from gaitkeras.simulation.camera import Camera
from gaitkeras.simulation.people import Person
from gaitkeras.simulation.skeleton import Body
from gaitkeras.vision.silhouettes import mirrored
from gaitkeras.walks import Walk

# This share of the walks is seen from above.
HIGH_SHARE = 0.2
# Those cameras look down by between these angles, in degrees.
HIGH_ELEVATIONS = (8, 45)
# Between these views a walker clearly goes to the right. An encoder mirrors such a walk before it reads it.
RIGHTWARD = (188, 352)
NOTICE = "These people are simulated: figures from them say nothing about real people."


@dataclass(frozen=True)
class Population:
    """Each of `people` takes `walks` walks of `frames` frames, past a random camera each time.

    Another `seed` gives other people, and is part of their names. `one_way` mirrors the walks that go to the right.
    """

    people: int = 800
    walks: int = 20
    frames: int = 36
    seed: int = 0
    one_way: bool = False

    def __iter__(self) -> Iterator[tuple[Walk, np.ndarray]]:
        """Yield each walk's name and aligned silhouettes."""
        filmed = threaded(self._walks_of, enumerate(islice(bodies(self.seed), self.people), 1))
        for walks in progress(filmed, "Simulating", self.people, "person"):
            yield from walks

    def write(self, folder: Path) -> None:
        """Write the walks as `s0-00001/nm-01/090/090.npz` into a new folder."""
        if folder.exists():
            raise GaitError(f"{folder} already exists: choose a new folder")
        with staged(folder, private=False) as root:
            root.mkdir()
            (root / SYNTHETIC_MARK).write_text(NOTICE + "\n", encoding="utf-8")
            for walk, silhouettes in self:
                place = root / walk.subject / f"{walk.condition}-{walk.take:02d}" / f"{walk.view:03d}"
                place.mkdir(parents=True)
                np.savez_compressed(place / f"{walk.view:03d}.npz", silhouettes)

    def _walks_of(self, number: int, body: Body) -> list[tuple[Walk, np.ndarray]]:
        random, takes, walks = np.random.default_rng([self.seed, number]), Counter[str](), []
        person = Person.drawn(body, random)
        for _ in range(self.walks):
            outfit = person.outfit.on_one_walk(random)
            camera = Camera.drawn(random, HIGH_ELEVATIONS if random.random() < HIGH_SHARE else None)
            silhouettes, view = person.walk(outfit, camera, self.frames, random), int(camera.view)
            if self.one_way and RIGHTWARD[0] <= view < RIGHTWARD[1]:
                silhouettes, view = mirrored(silhouettes), 360 - view
            condition = "bg" if outfit.bag else "nm" if outfit.top == person.outfit.top else "cl"
            takes[condition] += 1
            walks.append((Walk(f"s{self.seed}-{number:05d}", condition, takes[condition], view), silhouettes))
        return walks

"""Real walks as the scenes on which the packaged encoder's calibration is fitted and judged."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from gaitkeras.datasets.small_sets import SmallSet
from gaitkeras.encoder.cohort import Embed, embedded, scenes_of
from gaitkeras.evaluation.calibration import Scene
from gaitkeras.walks import GALLERY_TAKES, Walk

# Within one set-up, this many takes are enrolled, and the others are probes.
ENROLLED_TAKES = 2
# These directions of CASIA-A are 45° apart.
NEAR_DIRECTIONS = ("00", "45")
# CASIA-B is probed from these many degrees off the enrolled view.
DEGREES_APART = (0, 36)
# KTH is enrolled in this scene.
ENROLLED_SCENE = "d1"


def casia_a_scenes(data: SmallSet, embed: Embed) -> dict[tuple[str, str], Scene]:
    """Return each direction's scenes, by kind and direction, and two in which the direction changes."""
    scenes, walks = {}, data.walks
    for direction in np.unique(data.setups).tolist():
        places = np.flatnonzero(data.setups == direction)
        found = scenes_of(
            embed, [walks[at] for at in places], data.people[places], data.takes[places] <= ENROLLED_TAKES
        )
        scenes |= {(kind, direction): scene for kind, scene in found.items()}
    for first, second in permutations(NEAR_DIRECTIONS):
        here, there = scenes["plain", first], scenes["plain", second]
        scenes["45° away", first] = replace(here, probes=there.probes, probe_people=there.probe_people)
    return scenes


def kth_scenes(data: SmallSet, embed: Embed) -> dict[str, Scene]:
    """Return the scene that each of KTH's makes with the first, by its name."""
    vectors, is_first, scenes = embedded(embed, data.walks), data.setups == ENROLLED_SCENE, {}
    for name in np.unique(data.setups).tolist():
        enrolled = is_first & (data.takes <= ENROLLED_TAKES) if name == ENROLLED_SCENE else is_first
        probes = (data.setups == name) & ~enrolled
        scenes[name] = Scene(
            vectors[enrolled], data.people[enrolled], vectors[probes], data.people[probes], embed.traits
        )
    return scenes


def casia_b_scenes(
    walks: Sequence[Walk], vectors: np.ndarray, traits: np.ndarray, views: Iterable[int]
) -> dict[tuple[int, int], Scene]:
    """Enrol the first normal takes at each view. Return the scenes of the others, by degrees apart and that view."""
    people, seen_from = np.array([walk.subject for walk in walks]), np.array([walk.view for walk in walks])
    is_first, scenes = np.array([walk.take <= GALLERY_TAKES for walk in walks]), {}
    for view, apart in product(views, DEGREES_APART):
        enrolled, probes = is_first & (seen_from == view), ~is_first & (abs(seen_from - view) == apart)
        if enrolled.any() and probes.any():
            scenes[apart, view] = Scene(vectors[enrolled], people[enrolled], vectors[probes], people[probes], traits)
    return scenes

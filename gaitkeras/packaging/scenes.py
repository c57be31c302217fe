"""Real walks as the scenes on which the packaged encoder's calibration is fitted and judged."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from gaitkeras.datasets.small_sets import SmallSet
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.cameras import SQUEEZING
from gaitkeras.encoder.cohort import SQUEEZED_RATE, Embed, embedded, scenes_of
from gaitkeras.evaluation.calibration import Calibration, Scene, Strangers
from gaitkeras.walks import GALLERY_TAKES, Walk

# Within one set-up, this many takes are enrolled, and the others are probes.
ENROLLED_TAKES = 2
# These directions of CASIA-A are 45° apart.
NEAR_DIRECTIONS = ("00", "45")
# CASIA-B is probed from these many degrees off the enrolled view.
DEGREES_APART = {"same view": 0, "36° away": 36}
# KTH is enrolled in this scene.
ENROLLED_SCENE = "d1"


def casia_a_scenes(data: SmallSet, embed: Embed) -> dict[tuple[str, str], Scene]:
    """Return each direction's scenes, by kind and direction, and two in which the direction changes."""
    scenes: dict[tuple[str, str], Scene] = {}
    walks = data.walks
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
    walks: Sequence[Walk], store: WalkStore, embed: Embed, views: Sequence[int], squeezed_views: Sequence[int]
) -> dict[tuple[str, int], Scene]:
    """Enrol the first takes of normal walks at each view. Return the scenes of the other takes, by kind and view."""
    people, seen_from = np.array([walk.subject for walk in walks]), np.array([walk.view for walk in walks])
    is_first, scenes = np.array([walk.take <= GALLERY_TAKES for walk in walks]), {}
    vectors = embedded(embed, store)
    for view, (kind, apart) in product(views, DEGREES_APART.items()):
        enrolled, probes = is_first & (seen_from == view), ~is_first & (abs(seen_from - view) == apart)
        scenes[kind, view] = Scene(vectors[enrolled], people[enrolled], vectors[probes], people[probes], embed.traits)
    for view in squeezed_views:
        places = np.flatnonzero(seen_from == view)
        squeezed = embedded(embed, store.subset(places), SQUEEZING)
        odd, probes = squeezed[is_first[places]], squeezed[~is_first[places]]
        scenes["one squeezed", view] = replace(scenes["same view", view], probes=probes, odd=odd, rate=SQUEEZED_RATE)
    return scenes


def fitted_to(casia_a: Mapping[tuple[str, str], Scene], others: Iterable[Scene]) -> Calibration:
    """Fit a calibration to all the scenes, and hold it to CASIA-A's plain ones, which have the closest look-alikes."""
    pooled = Calibration.fitted(*Strangers.of([*casia_a.values(), *others]))
    return pooled.held_to([scene for (kind, _), scene in casia_a.items() if kind == "plain"])

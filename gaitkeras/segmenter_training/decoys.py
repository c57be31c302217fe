"""Places that show nobody but tempt the proposal network. The mask network must learn to turn them down."""

import heapq
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from gaitkeras.segmenter_training.material import Material
from gaitkeras.segmenter_training.stage import Place, Stage
from gaitkeras.vision.segmenter.crops import crop_at
from gaitkeras.vision.segmenter.proposals import peaks

SEARCHED_SHAPE = (256, 384)
SEARCHED_PICTURES = 3000
MAX_DECOYS = 8000
# Even a faint peak is a harder lesson than a place chosen at random.
MIN_HEAT = 0.06


def find_decoys(material: Material, propose: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
    """Return the crops that most look like people. `propose` is the proposal network, for one picture."""

    def candidates() -> Iterator[tuple[float, np.ndarray]]:
        for number in range(SEARCHED_PICTURES):
            picture = _empty_picture(material, np.random.default_rng(number))
            for heat, *place in peaks(propose(picture), MIN_HEAT):
                yield heat, crop_at(picture, *place)[0]

    return [crop for _, crop in heapq.nlargest(MAX_DECOYS, candidates(), key=lambda candidate: candidate[0])]


def _empty_picture(material: Material, random: np.random.Generator) -> np.ndarray:
    stage = Stage(material, SEARCHED_SHAPE, random)
    for _ in range(random.poisson(3)):
        x, y = random.uniform(0, SEARCHED_SHAPE[::-1])
        stage.add_thing(Place(x, y, np.exp(random.uniform(3.4, 5.5))))
    return cv2.convertScaleAbs(stage.picture)

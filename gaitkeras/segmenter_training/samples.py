"""A picture and its targets, for each of the two networks."""

import cv2
import numpy as np

from gaitkeras.segmenter_training.camera import recorded
from gaitkeras.segmenter_training.material import Material
from gaitkeras.segmenter_training.stage import Figure, Place, Stage
from gaitkeras.vision.segmenter.design import (
    CELL,
    CROP_PERSON_ROWS,
    CROP_SHAPE,
    MASK_STRIDE,
    OUTSIDE,
    PROPOSED_ROWS,
    TYPICAL_ROWS,
)

TILE_SHAPE = (160, 160)
# A person of whom less than this share is in sight counts as absent.
MIN_VISIBLE = 0.25


def mask_sample(material: Material, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return a crop and, at half its size, the visible and the whole mask of the person that it is centred on."""
    stage, between = Stage(material, CROP_SHAPE, random), random.uniform
    centre = Place(CROP_SHAPE[1] / 2, CROP_SHAPE[0] / 2, CROP_PERSON_ROWS)
    # A tracked person is nearly where they were expected, but a proposal can be well off.
    error = 2.2 if random.random() < 0.2 else 1
    x, y, size = random.normal(0, error * np.array([0.035, 0.02, 0.045])).clip(-0.2, 0.2)
    place = Place(centre.x + x * centre.rows, centre.y + y * centre.rows, centre.rows * np.exp(size))

    def beside(nearest: float, lower: float) -> Place:
        """Keep another person further from the centre than the target, so that it is clear who is meant."""
        rows = centre.rows * np.exp(random.normal(0.15 * lower, 0.2))
        offset = random.choice([-1, 1]) * (abs(x) + between(nearest, 0.45))
        return Place(centre.x + offset * centre.rows, centre.y + lower * between(-0.02, 0.25) * centre.rows, rows)

    kind, target = random.random(), None
    if kind > 0.87 and material.decoys:
        stage.picture = stage.choose(material.decoys)[:, :: random.choice([-1, 1])].astype(np.float32)
    elif kind < 0.25:
        target = stage.add_photograph(stage.choose(material.photographs), place)
    else:
        for _ in range(random.poisson(0.4)):
            stage.add_thing(beside(-0.1, -1))
        if kind < 0.79:
            for _ in range(random.poisson(0.42)):
                stage.add_person(beside(0.07, -1))
            target = stage.add_person(place)
        elif kind < 0.85:
            stage.add_person(beside(0.3, 0) if kind < 0.81 else _too_near(centre, random))
        elif kind < 0.93:
            stage.add_thing(Place(place.x, place.y, place.rows * np.exp(between(-0.3, 0.9))))
    if random.random() < 0.15:
        stage.add_person(beside(0.09 if target else 0.3, 1))
    if random.random() < 0.12:
        stage.add_thing(beside(-0.05, 1))
    picture = recorded(_overlaid(stage, target), 0.35, random)
    masks = np.dstack([target.visible, target.whole]) if target else np.zeros((*CROP_SHAPE, 2), np.float32)
    if random.random() < 0.25:
        outside = _outside(random)
        picture[outside], masks[(*outside, 0)] = OUTSIDE, 0
    elif target and random.random() < 0.06:
        # Another program's detector has cropped the picture to the person's box.
        left, top, width, height = cv2.boundingRect(np.uint8(255) * (target.whole > 0.5))
        margin, whole = random.integers(5), picture
        inside = slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)
        picture = np.full_like(whole, OUTSIDE)
        picture[inside] = whole[inside]
    masks *= masks[..., 0].sum() > MIN_VISIBLE * masks[..., 1].sum()
    return picture, cv2.resize(masks, None, fx=1 / MASK_STRIDE, fy=1 / MASK_STRIDE, interpolation=cv2.INTER_AREA)


def proposal_sample(material: Material, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return a tile and, for each cell, a person's heat, offset in x and y, height, and the cell's weight."""
    stage, limits = Stage(material, TILE_SHAPE, random), np.log(PROPOSED_ROWS)
    typical = random.uniform(*limits)

    def anywhere() -> Place:
        x, y = random.uniform(0, TILE_SHAPE[::-1])
        return Place(x, y, np.exp(np.clip(random.normal(typical, 0.3), *limits)))

    for _ in range(random.poisson(0.8)):
        stage.add_photograph(stage.choose(material.photographs), anywhere())
    if random.random() < 0.15:
        stage.add_person(_too_near(anywhere(), random))
    places = [anywhere() for _ in range(random.poisson(6))]
    # People walk in company more often than chance would place them.
    for place in places[: random.integers(3)]:
        x, y = random.normal(0, (0.3, 0.05)) * place.rows
        places.append(Place(place.x + x, place.y + y, place.rows * random.uniform(0.9, 1.1)))
    for place in sorted(places, key=lambda place: place.y + place.rows / 2):
        (stage.add_person if random.random() < 0.65 else stage.add_thing)(place)
    return recorded(_overlaid(stage, None), 0.65, random), _cell_targets(stage)


def _too_near(place: Place, random: np.random.Generator) -> Place:
    """Place somebody so large that only a part of them is in the picture."""
    rows = CROP_PERSON_ROWS * np.exp(random.uniform(0.55, 1.5))
    return Place(place.x, place.y + random.uniform(-0.4, 0.4) * rows, rows)


def _outside(random: np.random.Generator) -> tuple[slice, slice]:
    """Choose the part of a crop that lies beyond the frame's edge."""
    columns, rows, everything = random.integers(1, 50), 1 + min(int(random.exponential(20)), 70), slice(None)
    sides = [(everything, slice(columns)), (everything, slice(-columns, None))]
    return [*sides, (slice(3 * rows // 4), everything), (slice(-rows, None), everything)][random.integers(4)]


def _overlaid(stage: Stage, figure: Figure | None) -> np.ndarray:
    """Finish the picture, at times with the box that another program has burnt into it."""
    picture, random = stage.picture.clip(0, 255).astype(np.uint8), stage.random
    if figure and random.random() < 0.04:
        box = np.add(cv2.boundingRect(np.uint8(255) * (figure.whole > 0.5)), random.integers(-4, 5, 4))
        cv2.rectangle(picture, box.tolist(), random.choice([0, 255], 3).tolist())
    return picture


def _cell_targets(stage: Stage) -> np.ndarray:
    ys, xs = (np.mgrid[: TILE_SHAPE[0] // CELL, : TILE_SHAPE[1] // CELL] + 0.5) * CELL
    targets = np.zeros((*xs.shape, 5), np.float32)
    weights = cv2.resize(stage.unlabelled, xs.shape[::-1], interpolation=cv2.INTER_AREA) < 0.2
    for figure in stage.figures:
        place = figure.place
        if place.rows > 1.5 * PROPOSED_ROWS[1]:
            continue
        across, down = (place.x - xs) / place.rows, (place.y - ys) / place.rows
        spreads = np.maximum(np.array([0.06, 0.11]), 0.55 * CELL / place.rows)
        heat = np.exp(-((across / spreads[0]) ** 2 + (down / spreads[1]) ** 2) / 2)
        if figure.visible.sum() <= 1.6 * MIN_VISIBLE * figure.whole.sum() or heat.max() < 0.3:
            weights &= heat < 0.05
            continue
        heat /= heat.max()
        wanted = np.dstack([heat, across, down, np.full_like(heat, np.log(place.rows / TYPICAL_ROWS))])
        targets[..., :4] = np.where((heat > targets[..., 0])[..., None], wanted, targets[..., :4])
    targets[..., 4] = weights | (targets[..., 0] > 0.3)
    return targets

"""Jointed figures in mid-stride, dressed in the clothes of a photographed person.

Street photographs show people who stand and face the camera. These figures supply strides from every side, with exact
masks. Lengths are shares of the figure's height, and points are (forward, up, sideways).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

ROWS, COLUMNS = 216, 192
# The pixels that a figure of height 1 fills.
SCALE = 176
SKIN_SHAPE = (128, 32)
# Joint angles in degrees through one gait cycle, from the heel's strike.
CYCLE = (0, 0.12, 0.3, 0.5, 0.62, 0.73, 0.87, 1)
HIP = (24, 20, 0, -17, -8, 14, 27, 24)
KNEE = (3, 16, 6, 10, 40, 62, 25, 3)
ANKLE = (0, -5, 6, 9, -16, -5, 0, 0)


@dataclass(frozen=True)
class Part:
    """A tube along `points`. Its half `depths` and `widths` are evenly spaced along it.

    It shows the `rows` and `columns` of a skin, each given as a first and a last share.
    """

    points: Sequence[np.ndarray]
    depths: ArrayLike
    widths: ArrayLike
    rows: tuple[float, float]
    columns: tuple[float, float] = (0.05, 0.95)
    # A coat ends in a straight hem, and hangs in front of the legs.
    is_coat: bool = False


def skin_of(cutout: np.ndarray) -> np.ndarray:
    """Stretch each row of a person's pixels to one width, so that any part can wear them."""
    solid = cv2.erode(cutout[..., 3], np.ones((3, 3), np.uint8)) > 200
    rows = [row[inside, :3] for row, inside in zip(cutout, solid, strict=True) if inside.any()]
    stretched = [row[np.linspace(0, len(row) - 1, SKIN_SHAPE[1]).astype(int)] for row in rows]
    return cv2.resize(np.stack(stretched), SKIN_SHAPE[::-1], interpolation=cv2.INTER_AREA)


def puppet(skin: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a BGRA picture of one figure."""
    azimuth = random.uniform(0, 2 * np.pi) if random.random() < 0.55 else np.pi / 2 + random.normal(0, 0.3)
    elevation = np.radians(random.uniform(0, 8) if random.random() < 0.7 else random.uniform(8, 40))
    across = np.array([np.sin(azimuth), 0, np.cos(azimuth)])
    level = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
    up = np.array([0, np.cos(elevation), 0]) - level * np.sin(elevation)
    picture, skin = np.zeros((ROWS, COLUMNS, 4), np.float32), _dyed(skin, random)
    light = random.uniform(-0.35, 0.35)
    for part in sorted(_parts(random), key=lambda part: float(np.mean(part.points, 0) @ level) + 0.06 * part.is_coat):
        points = np.array(part.points) @ np.stack([across, -up], 1) * SCALE + (COLUMNS / 2, ROWS / 2)
        radii = np.hypot(np.multiply(part.depths, across[0]), np.multiply(part.widths, across[2])) * SCALE
        _draw(picture, part, points, radii, skin, light, random)
    picture[..., :3] /= np.maximum(picture[..., 3:], 1e-3)
    picture[..., 3] *= 255
    return picture.clip(0, 255).astype(np.uint8)


def _dyed(skin: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Everyday clothes are plainer than those that street photographers choose."""
    skin = skin.astype(np.float32)
    waist = random.integers(60, 72)
    for rows in (slice(20, waist), slice(waist, 121)):
        if random.random() < 0.55:
            colour = random.choice([random.uniform(10, 70), random.uniform(30, 230)]) * random.uniform(0.75, 1.25, 3)
            folds = skin[rows].mean(-1, keepdims=True)
            skin[rows] = colour * (1 + (folds - folds.mean()) / 128 * random.uniform(0.05, 0.5))
    return skin


def _point(forward: float = 0, up: float = 0, sideways: float = 0) -> np.ndarray:
    return np.array([forward, up, sideways])


def _hanging(length: float, degrees: float) -> np.ndarray:
    return _point(length * np.sin(np.radians(degrees)), -length * np.cos(np.radians(degrees)))


def _parts(random: np.random.Generator) -> Iterator[Part]:
    between = random.uniform
    phase, stride, girth, bulk = random.random(), between(0.5, 1.3), between(0.85, 1.2), between(0.9, 1.3)
    leg, lean, swing = between(0.49, 0.53), between(-2, 9), between(3, 28)
    hips = _point(0, leg - 0.5)
    neck = hips - _hanging(between(0.31, 0.34), -lean)
    yield from _head(neck, random)
    depths = np.array([0.04, 0.064, 0.074, 0.07, 0.066, 0.07, 0.066]) * bulk * between(0.92, 1.08, 7)
    widths = np.array([0.05, 0.102, 0.098, 0.088, 0.088, 0.096, 0.094]) * bulk**0.7
    shoulders = neck + _point(-between(0.005, 0.02), -0.035)
    yield Part([shoulders, (neck + hips) / 2 + _point(between(-0.005, 0.015)), hips], depths, widths, (0.17, 0.54))
    knees, cuff = [], between(0.022, 0.04)
    for side, step in ((-1, phase), (1, (phase + 0.5) % 1)):
        thigh = stride * np.interp(step, CYCLE, HIP)
        shin = thigh - stride**0.5 * np.interp(step, CYCLE, KNEE)
        hip = hips + _point(sideways=side * 0.048)
        knee = hip + _hanging(leg * 0.48, thigh)
        ankle = knee + _hanging(leg * 0.44, shin) - _point(sideways=side * between(0, 0.02))
        radii = np.array([0.056, 0.052, 0.044, 0.035, max(cuff, 0.035), (cuff + 0.032) / 2, cuff * 0.9]) * girth
        yield Part(
            [hip, knee, ankle], radii, radii * 0.92, (0.52, 0.92), (0.28 + 0.22 * side + 0.05, 0.65 + 0.25 * side)
        )
        sole = _hanging(1, shin + np.interp(step, CYCLE, ANKLE) + 90) + _point(sideways=side * 0.2)
        heel = ankle + _hanging(0.024, shin) - 0.014 * sole
        radii = np.array([0.022, 0.025, 0.019, 0.014]) * between(0.85, 1.15)
        yield Part([heel, heel + between(0.09, 0.12) * sole], radii, radii * 1.1, (0.93, 0.99))
        knees.append(knee)
        yield from _arm(shoulders + _point(0, -0.03, side * widths[1] * 0.85), side, step, swing, bulk, random)
    if random.random() < 0.25:
        length, spread = between(0.2, 1.1), abs(knees[0][0] - knees[1][0]) / 2
        hem = hips + (np.mean(knees, 0) - hips) * length
        flare = max(depths[-1], spread * length + 0.05)
        sizes = [depths[-2], flare], [widths[-2], widths[-1] * 1.1]
        yield Part([hips + _point(0, 0.08), hem], *sizes, (0.35, 0.5), is_coat=True)
    if random.random() < 0.25:
        is_backpack = random.random() < 0.6
        top = (
            shoulders + _point(-between(0.08, 0.13), -0.04)
            if is_backpack
            else hips + _point(0, between(-0.2, 0.1), 0.13)
        )
        radii, row = between(0.04, 0.075) * between(0.8, 1.1, 3), between(0.1, 0.8)
        yield Part([top, top - _point(0, between(0.05, 0.17))], radii, radii, (row, row + 0.15))


def _head(neck: np.ndarray, random: np.random.Generator) -> Iterator[Part]:
    size = random.uniform(0.9, 1.12)
    middle = neck + _point(random.uniform(0.005, 0.035), 0.075)
    yield Part([middle, neck - _point(0.005, 0.03)], [0.028, 0.036], [0.028, 0.034], (0.1, 0.17), (0.3, 0.7))
    depths = np.array([0.052, 0.056, 0.048, 0.028]) * size
    chin = middle + _point(random.uniform(0.005, 0.03), -0.035)
    yield Part([middle + _point(0, 0.015), chin], depths, depths * 0.82, (0.02, 0.13), (0.2, 0.8))
    if random.random() < 0.7:
        # Hair, a hood or a hat covers the back of the head.
        radii, drop = np.array([0.05, random.uniform(0.025, 0.05)]) * size, random.exponential(0.04)
        crown = middle + _point(-0.01, 0.022)
        yield Part([crown, crown - _point(0.025, min(drop, 0.17))], radii, radii * 0.95, (0.005, 0.03))


def _arm(
    shoulder: np.ndarray, side: int, step: float, swing: float, bulk: float, random: np.random.Generator
) -> Iterator[Part]:
    upper = -swing * np.cos(2 * np.pi * step) - 4
    lower = upper + 12 + max(upper, 0) + (random.uniform(30, 120) if random.random() < 0.15 else random.uniform(0, 15))
    elbow = shoulder + _hanging(0.165, upper) + _point(sideways=side * random.uniform(0.01, 0.035))
    wrist = elbow + _hanging(0.14, lower)
    radii = np.array([0.033, 0.031, 0.027, 0.025, 0.019]) * bulk
    yield Part([shoulder, elbow, wrist], radii, radii * 0.9, (0.2, 0.46), (0.45 + 0.42 * side, 0.55 + 0.42 * side))
    hand = [0.014, 0.021, 0.012]
    yield Part([wrist, wrist + _hanging(random.uniform(0.04, 0.08), lower)], hand, hand, (0.08, 0.11), (0.4, 0.6))


def _draw(
    picture: np.ndarray,
    part: Part,
    points: np.ndarray,
    radii: np.ndarray,
    skin: np.ndarray,
    light: float,
    random: np.random.Generator,
) -> None:
    """Paint a part over a picture whose colours are multiplied by their opacity."""
    reach = radii.max() * 1.2 + 2
    left, top = np.maximum(points.min(0) - reach, 0).astype(int)
    right, bottom = np.minimum(points.max(0) + reach, (COLUMNS, ROWS)).astype(int)
    pixels = (np.arange(left, right) + 1j * np.arange(top, bottom)[:, None]).astype(np.complex64)
    joints = points[:, 0] + 1j * points[:, 1]
    distance, along, sideways = np.full(pixels.shape, np.inf), np.zeros(pixels.shape), np.zeros(pixels.shape)
    for number, (start, end) in enumerate(zip(joints, joints[1:], strict=False)):
        length = abs(end - start) + 1e-3
        local = (pixels - start) * np.conj(end - start + 1e-3) / length
        share = (local.real / length).clip(0, 1)
        gap = abs(local - share * length)
        if part.is_coat:
            gap[local.real > length] = COLUMNS
        nearer = gap < distance
        distance[nearer], sideways[nearer] = gap[nearer], local.imag[nearer]
        along[nearer] = (number + share[nearer]) / (len(joints) - 1)
    radius = np.interp(along, np.linspace(0, 1, len(radii)), radii)
    offset = (sideways / radius).clip(-1, 1)
    # Folds roughen the outline and shade the cloth.
    folds = cv2.resize(random.normal(size=(9, 4)), pixels.shape[::-1], interpolation=cv2.INTER_CUBIC)
    opacity = (radius * (1 + 0.04 * folds) - distance + 0.5).clip(0, 1)[..., None]
    rows = np.interp(along, (0, 1), part.rows) * (SKIN_SHAPE[0] - 1)
    columns = np.interp(offset, (-1, 1), part.columns) * (SKIN_SHAPE[1] - 1)
    colours = cv2.remap(skin, columns.astype("f4"), rows.astype("f4"), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    shade = (1 + light * offset - 0.2 * offset**2 + 0.05 * folds) * random.uniform(0.9, 1.15)
    area = picture[top:bottom, left:right]
    area += opacity * (np.dstack([colours * shade[..., None], np.ones(pixels.shape)]) - area)

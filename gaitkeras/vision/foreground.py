"""The bodies in one frame of a fixed camera, cleaned of shadows, holes and thin overlays."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gaitkeras.vision.scene import difference, exposed_as, outlines_over

# Left, top, right and bottom; the last two lie just outside.
Box = tuple[int, int, int, int]

# Rain or leaves make thousands of parts, and each is compared with the others.
MAX_PARTS = 200
MIN_PART_AREA, SPECK_SHARE = 12, 0.012
# Too few to show a gait; a body must also fill this share of the frame's shorter side.
MIN_BODY_ROWS, MIN_BODY_SHARE = 24, 0.07
# A shadow leaves the floor's colour and at least this share of its brightness.
SHADOW_DARKEST, SHADOW_TINT, REFLECTION_TINT = 0.45, 0.1, 0.3
# Shares of a body's height; the first two are from the top.
SHINS, HIPS, LEG_WIDTH = (0.55, 0.75), 0.55, 0.05
# In percent of the scene's brightness; a share of the pixels at the shins; a share of the height.
SAME_SHADE, STRAY_SHARE, UPRIGHT = 12, 0.05, 0.1
SOLID_SHARE = 0.5
EDGE_LEVEL = 0.4
# Nothing on a body is thinner than its height over this.
THINNEST = 70


@dataclass(frozen=True)
class Body:
    """`mask` covers the box."""

    box: Box
    mask: np.ndarray


def bodies_in_scene(frame: np.ndarray, scene: np.ndarray) -> list[Body]:
    frame = exposed_as(frame, scene)
    levels, threshold = difference(frame, scene)
    cleaned = np.zeros_like(levels)
    for box, outlines in _grouped(outlines_over(levels, threshold), levels.shape):
        area = _area(box, 3)
        near = cv2.dilate(_filled(outlines, levels[area].shape, area), np.ones((5, 5), np.uint8))
        cleaned[area] |= _cleaned(frame[area], scene[area], levels[area] & near, threshold)
    return bodies_in_mask(cleaned)


def bodies_in_mask(mask: np.ndarray) -> list[Body]:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    bodies = []
    for box, parts in _grouped(outlines, mask.shape):
        area = _area(box)
        bodies.append(Body(box, mask[area] & _filled(parts, mask[area].shape, area)))
    return bodies


def walker_mask(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Return the largest body in a shrunk frame."""
    mask = np.zeros(frame.shape[:2], np.uint8)
    if bodies := bodies_in_scene(frame, scene):
        largest = max(bodies, key=lambda body: cv2.countNonZero(body.mask))
        mask[_area(largest.box)] = largest.mask
    return mask


def _area(box: Box, margin: int = 0) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return slice(max(top - margin, 0), bottom + margin), slice(max(left - margin, 0), right + margin)


def _filled(outlines: list[np.ndarray], shape: Sequence[int], area: tuple[slice, slice]) -> np.ndarray:
    offset = -area[1].start, -area[0].start
    return cv2.drawContours(np.zeros(shape, np.uint8), outlines, -1, (255,), cv2.FILLED, offset=offset)


def _grouped(outlines: Iterable[np.ndarray], shape: Sequence[int]) -> list[tuple[Box, list[np.ndarray]]]:
    """Gather the parts of each body, largest first: clothes that match the wall cut it into pieces."""
    groups: list[tuple[Box, list[np.ndarray], float]] = []
    for outline in heapq.nlargest(MAX_PARTS, outlines, key=cv2.contourArea):
        size = cv2.contourArea(outline)
        if size < MIN_PART_AREA:
            break
        left, top, width, height = cv2.boundingRect(outline)
        part = left, top, left + width, top + height
        for index, (box, parts, largest) in enumerate(groups):
            if _belongs(part, box, size / largest):
                if size < SPECK_SHARE * largest:
                    break
                both = min(box[0], left), min(box[1], top), max(box[2], part[2]), max(box[3], part[3])
                groups[index] = both, [*parts, outline], largest
                break
        else:
            groups.append((part, [outline], size))
    least = max(MIN_BODY_ROWS, MIN_BODY_SHARE * min(shape))
    return [(box, parts) for box, parts, _ in groups if box[3] - box[1] >= least]


def _belongs(part: Box, box: Box, share: float) -> bool:
    height, own_height, own_width = box[3] - box[1], part[3] - part[1], part[2] - part[0]
    across = max(part[0] - box[2], box[0] - part[2])
    down = max(part[1] - box[3], box[1] - part[3])
    # Two tall, slim pieces are two people, one behind the other.
    if own_height > 0.6 * height and min(own_height / own_width, height / (box[2] - box[0])) > 2.2:
        return False
    if down < 0:
        return (
            across < 0.06 * height and own_height < 0.7 * height or across < -0.6 * own_width and down > -0.3 * height
        )
    return across < 0.05 * height and down < min(0.3, 2 * share) * height


def _cleaned(frame: np.ndarray, scene: np.ndarray, levels: np.ndarray, threshold: float) -> np.ndarray:
    side = max(3, len(levels) // THINNEST | 1)
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    # Blur and compression smear an edge outward, which would fatten the body: cut it partway up its slope.
    slope = cv2.convertScaleAbs(cv2.dilate(levels, np.ones((5, 5), np.uint8)), alpha=EDGE_LEVEL)
    changed = np.uint8(255) * ((levels > threshold) & (levels >= slope))
    lit = ~_shadow(frame, scene, changed, brush)
    mask = cv2.morphologyEx(changed & lit, cv2.MORPH_OPEN, brush)
    # The same cut splits a body wherever faint clothes meet strong ones: mend it inside the change.
    inner = cv2.erode(cv2.threshold(levels, threshold / 2, 255, cv2.THRESH_BINARY)[1], np.ones((3, 3), np.uint8))
    cv2.copyTo(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, brush, iterations=2), lit & inner, mask)
    _fill_holes(mask, levels, threshold)
    return mask


def _shadow(frame: np.ndarray, scene: np.ndarray, changed: np.ndarray, brush: np.ndarray) -> np.ndarray:
    """Return what only darkens the scene, unless it lies within the body, as grey clothes on a white wall do."""
    blue, green, red = cv2.split(
        cv2.divide(cv2.convertScaleAbs(frame, beta=4), cv2.convertScaleAbs(scene, beta=4), scale=100)
    )
    darkest, brightest = cv2.min(cv2.min(blue, green), red), cv2.max(cv2.max(blue, green), red)
    grey = (changed > 0) & (brightest - darkest < 100 * SHADOW_TINT) & (brightest < 100)
    shins = slice(int(SHINS[0] * len(grey)), int(SHINS[1] * len(grey)))
    shadow = np.uint8(255) * (grey & (darkest > 100 * SHADOW_DARKEST))
    is_grey_leg = len(grey) > grey.shape[1] and _are_trousers(darkest[shins], grey[shins], changed[shins], len(grey))
    if is_grey_leg:
        # Grey trousers are told from their shadow by being darker, or by standing where it lies flat.
        dark = changed * ~(grey & (darkest > np.median(darkest[shins][grey[shins]]) + SAME_SHADE))
        shadow[cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((int(UPRIGHT * len(grey)) | 1, 1), np.uint8)) > 0] = 0
    left, top, width, height = cv2.boundingRect(cv2.morphologyEx(changed & ~shadow, cv2.MORPH_OPEN, brush))
    # A pale shirt may leave only the legs and the head, or the legs alone.
    hips = int(HIPS * (top + height))
    shadow[:hips, max(left - width // 4, 0) : left + width + width // 4] = 0
    # A reflection is tinted too, but it lies below the lowest thing that no reflection could be.
    solid = (darkest < 100 * SHADOW_DARKEST) | (brightest > 105) | (brightest - darkest > 100 * REFLECTION_TINT)
    _, top, _, height = cv2.boundingRect(cv2.morphologyEx(changed * solid, cv2.MORPH_OPEN, brush))
    has_solid_legs = not is_grey_leg or np.count_nonzero(
        changed[shins] * solid[shins]
    ) > SOLID_SHARE * np.count_nonzero(changed[shins])
    if has_solid_legs and top + height > SHINS[1] * len(shadow):
        shadow[top + height :] = 255
    return np.asarray(shadow)


def _are_trousers(shades: np.ndarray, grey: np.ndarray, changed: np.ndarray, height: int) -> bool:
    """Grey at the shins is cloth if nothing else there is a leg, or if the rest of the leg is of its shade."""
    tinted = (changed > 0) & ~grey
    if np.count_nonzero(grey) <= STRAY_SHARE * np.count_nonzero(tinted):
        return False
    has_legs = np.count_nonzero(tinted) > LEG_WIDTH * height * len(grey)
    return not has_legs or bool(abs(np.median(shades[grey]) - np.median(shades[tinted])) < SAME_SHADE)


def _fill_holes(mask: np.ndarray, levels: np.ndarray, threshold: float) -> None:
    """Fill what a body encloses, unless it is the scene showing through, as between an arm and the trunk."""
    outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for outline, (*_, parent) in zip(outlines, nesting[0] if outlines else [], strict=True):
        if parent >= 0:
            left, top, width, height = cv2.boundingRect(outline)
            area = _area((left, top, left + width, top + height))
            hole = _filled([outline], (height, width), area) & ~mask[area]
            is_faint = cv2.mean(levels[area], hole)[0] > 0.6 * threshold
            if is_faint or (top + height < HIPS * len(mask) and width > len(mask) / 14):
                mask[area] |= hole

"""What cheap cameras, poor light and compression do to a picture."""

import cv2
import numpy as np


def recorded(picture: np.ndarray, smallest: float, random: np.random.Generator) -> np.ndarray:
    """Return a BGR picture as some camera records it. `smallest` is the least share of its resolution to keep."""
    size, between = picture.shape[1::-1], random.uniform
    if random.random() < 0.25:
        streak = np.zeros((7, 7), np.float32)
        reach, slope = int(random.integers(1, 4)), int(random.integers(-1, 2))
        cv2.line(streak, (3 - reach, 3 - slope), (3 + reach, 3 + slope), (1,))
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    scale = between(smallest, 1) if random.random() < 0.7 else 1
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if random.random() < 0.5:
        # A negative weight sharpens, which leaves a halo around dark clothes.
        weight = between(-1, 1)
        picture = cv2.addWeighted(picture, 1 - weight, cv2.GaussianBlur(picture, (0, 0), between(0.6, 1.3)), weight, 0)
    saturation = 0 if random.random() < 0.3 else between(0.4, 1.3)
    tints = np.diag(between(0.88, 1.12, 3)) if saturation else np.eye(3)
    picture = cv2.transform(picture, tints @ (saturation * np.eye(3) + (1 - saturation) * np.array([0.11, 0.59, 0.3])))
    contrast = between(0.35, 1.25) if random.random() < 0.6 else 1
    tones = np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.25)) * contrast + (1 - contrast) * between(0, 0.6)
    picture = cv2.LUT(picture, (255 * tones).clip(0, 255).astype(np.uint8))
    if random.random() < 0.5:
        noise = random.standard_normal((*picture.shape[:2], 1), np.float32) * np.float32(between(0, 7) * contrast)
        picture = (picture + noise).clip(0, 255).astype(np.uint8)
    if random.random() < 0.6:
        encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 95))])[1]
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)

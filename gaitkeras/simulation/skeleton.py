"""The bones that a simulated person moves, and the points that are skinned to them.

Lengths are in metres. The person faces -y, with x to their left and z up.
"""

from dataclasses import dataclass

import numpy as np

# Each bone's parent, which is listed before it. A coat's hem has a bone so that it can swing.
PARENTS = {
    "pelvis": None,
    "belly": "pelvis",
    "chest": "belly",
    "neck": "chest",
    "head": "neck",
    "hem": "pelvis",
    "left thigh": "pelvis",
    "left shin": "left thigh",
    "left foot": "left shin",
    "left toes": "left foot",
    "left arm": "chest",
    "left forearm": "left arm",
    "right thigh": "pelvis",
    "right shin": "right thigh",
    "right foot": "right shin",
    "right toes": "right foot",
    "right arm": "chest",
    "right forearm": "right arm",
}
BONE = {name: number for number, name in enumerate(PARENTS)}
SIDES = {"left": 1, "right": -1}


@dataclass(frozen=True)
class Body:
    """Points on the skin of somebody who stands upright on z = 0, with their arms down.

    Attributes:
        points: (points, 3).
        normals: The outward direction at each point.
        weights: How much each point follows each bone, (points, bones).
        joints: Where each bone turns on its parent, (bones, 3).
    """

    points: np.ndarray
    normals: np.ndarray
    weights: np.ndarray
    joints: np.ndarray

    def joint(self, bone: str) -> np.ndarray:
        return np.asarray(self.joints[BONE[bone]])

    def share(self, *parts: str) -> np.ndarray:
        """Return how much each point belongs to these parts. A limb without a side stands for both."""
        bones = [number for name, number in BONE.items() if name in parts or name.split()[-1] in parts]
        return np.asarray(self.weights[:, bones].sum(1))


def bone_transforms(joints: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Chain each bone's turn on its parent, (frames, bones, 3, 3), into its whole movement, (frames, bones, 3, 4)."""
    moves = np.concatenate([turns, joints[..., None] - turns @ joints[..., None]], -1)
    for name, parent in PARENTS.items():
        if parent:
            own, above = moves[:, BONE[name]], moves[:, BONE[parent]]
            own[:] = above[..., :3] @ own
            own[..., 3] += above[..., 3]
    return moves


def skinned(points: np.ndarray, weights: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    """Move the points with their bones, to (frames, 3, points). Linear blend skinning is one matrix product."""
    homogeneous = np.ascontiguousarray(np.vstack([points.T, np.ones(len(points))]), np.float32)
    spread = (np.ascontiguousarray(weights.T, np.float32)[:, None] * homogeneous).reshape(-1, len(points))
    rows = transforms.transpose(0, 2, 1, 3).reshape(-1, len(spread)).astype(np.float32)
    return np.asarray((rows @ spread).reshape(len(transforms), 3, -1))

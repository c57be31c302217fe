"""Random adults' bodies from Anny (Brégier and others; Apache-2.0), whose shapes are MakeHuman's (CC0)."""

import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO
from itertools import count

import numpy as np
from scipy.spatial.transform import Rotation

from gaitkeras.errors import needs_extra
from gaitkeras.simulation.skeleton import BONE, SIDES, Body, bone_transforms, skinned

# This many points lie on a body, about 17 mm apart.
POINTS = 6000
# The youngest and oldest person, in years.
AGES = (14.0, 70.0)
# The standard deviation of each local change of shape, where Anny's extreme is 1.
LOCAL_CHANGE = 0.16
# Anny's weights and muscles are drawn into these ranges. People who are hard to tell apart teach an encoder more.
BUILDS = {"weight": (0.1, 0.75), "muscle": (0.25, 0.7)}
# Anny's local changes that show in a silhouette, and keep the two sides alike.
SHOWING = re.compile(
    r"(measure-|buttocks|pelvis|stomach-tone|upperlegs|lowerlegs|(head|neck|hip|torso)-(back-)?(scale|trans-forward)"
    r"|torso-(vshape|muscle)|[lr]-((upper|lower)(arm|leg)-(fat|muscle)|foot-scale-incr|leg-valgus))"
)
# Anny makes this many bodies at a time.
BATCH = 20
# The bones of Anny's `cmu_mb` rig at whose heads ours turn. Any other of its bones moves with its parent.
RIG = {"pelvis": "Hips", "belly": "LowerBack", "chest": "Spine", "neck": "Neck", "head": "Head", "hem": "Hips"} | {
    f"{side} {part}": side.title() + theirs
    for side in SIDES
    for part, theirs in zip(
        ("thigh", "shin", "foot", "toes", "arm", "forearm"),
        ("UpLeg", "Leg", "Foot", "ToeBase", "Arm", "ForeArm"),
        strict=True,
    )
}


def bodies(seed: int) -> Iterator[Body]:
    """Yield bodies without end."""
    needs_extra("Simulating people", "anny", "simulator")
    with redirect_stdout(StringIO()):  # Its skinning library describes the machine.
        import anny
        import torch
        from anny.shape_distribution import SimpleShapeDistribution

        model = anny.Anny(rig="cmu_mb", local_changes="default", skinning_method="lbs").to(dtype=torch.float32)
    people = SimpleShapeDistribution(model, torch.distributions.Uniform(*AGES))
    names, faces = list(model.bone_labels), model.faces.numpy()
    corners, shares = _surface_samples(model()["rest_vertices"][0].numpy(), faces)
    ours = np.eye(len(BONE))[_our_bones(names, model.bone_parents)][model.vertex_bone_indices.numpy()]
    weights = (shares * (model.vertex_bone_weights.numpy()[..., None] * ours).sum(1)[corners]).sum(1)
    weights = weights.astype(np.float32)
    showing = [label for label in model.local_change_labels if SHOWING.match(label)]
    for batch in count():
        random = np.random.default_rng([seed, batch])
        torch.manual_seed(int(random.integers(2**31)))
        changes = {_sideless(label): random.normal(0, LOCAL_CHANGE, BATCH).clip(-1, 1) for label in showing}
        local = {label: torch.tensor(changes[_sideless(label)], dtype=torch.float32) for label in showing}
        traits = people.sample(BATCH)[1]
        traits |= {name: low + (high - low) * traits[name] for name, (low, high) in BUILDS.items()}
        made = model(phenotype_kwargs=traits, local_changes_kwargs=local)
        for vertices, heads in zip(made["rest_vertices"].numpy(), made["rest_bone_heads"].numpy(), strict=True):
            triangles = vertices[corners]
            normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
            joints = heads[[names.index(RIG[bone]) for bone in BONE]]
            wrists = {side: heads[names.index(f"{side.title()}Hand")] for side in SIDES}
            yield _upright(Body((shares * triangles).sum(1), normals, weights, joints), wrists)


def _sideless(label: str) -> str:
    return re.sub("^[lr]-", "", label)


def _our_bones(names: list[str], parents: list[int]) -> list[int]:
    ours = {theirs: BONE[bone] for bone, theirs in RIG.items() if bone != "hem"}
    found: list[int] = []
    for name, parent in zip(names, parents, strict=True):
        found.append(ours[name] if name in ours else found[parent])
    return found


def _surface_samples(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spread points evenly over a mesh. Return each one's triangle, and its share of the three corners."""
    first, second, third = vertices[faces].transpose(1, 0, 2)
    areas = np.cumsum(np.linalg.norm(np.cross(second - first, third - first), axis=1))
    chosen = np.searchsorted(areas, (np.arange(POINTS) + 0.5) * areas[-1] / POINTS)
    return faces[chosen], np.random.default_rng(0).dirichlet(np.ones(3), POINTS)[..., None]


def _upright(body: Body, wrists: dict[str, np.ndarray]) -> Body:
    """Anny's people stand with their limbs spread. Bring their feet under their hips, and their arms down."""
    turns = np.tile(np.eye(3), (len(BONE), 1, 1))
    for side, sign in SIDES.items():
        leg = body.joint(f"{side} foot") - body.joint(f"{side} thigh")
        turns[BONE[f"{side} thigh"]] = _turn(leg, (0, leg[1], -np.hypot(leg[0], leg[2])))
        turns[BONE[f"{side} foot"]] = turns[BONE[f"{side} thigh"]].T
        elbow = body.joint(f"{side} forearm")
        turns[BONE[f"{side} arm"]] = arm = _turn(elbow - body.joint(f"{side} arm"), (0.17 * sign, 0.03, -1))
        turns[BONE[f"{side} forearm"]] = arm.T @ _turn(arm @ (wrists[side] - elbow), (0.1 * sign, 0, -1)) @ arm
    moves = bone_transforms(body.joints, turns[None])
    points = skinned(body.points, body.weights, moves)[0].T
    normals = skinned(body.normals, body.weights, moves * (1, 1, 1, 0))[0].T
    joints, floor = skinned(body.joints, np.eye(len(BONE)), moves)[0].T, (0, 0, points[:, 2].min())
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    return Body(points - floor, normals, body.weights, joints - floor)


def _turn(start: np.ndarray, end: tuple[float, float, float]) -> np.ndarray:
    return np.asarray(Rotation.align_vectors([end], [start])[0].as_matrix())

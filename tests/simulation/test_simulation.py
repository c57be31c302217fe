"""Simulated people. Most tests use a body of tubes, since Anny's need PyTorch."""

from importlib.util import find_spec
from itertools import repeat

import numpy as np
import pytest
from support import refusal

import gaitkeras
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.encoder.strips.heading import motion
from gaitkeras.simulation import population
from gaitkeras.simulation.camera import Camera
from gaitkeras.simulation.people import Person, filmed
from gaitkeras.simulation.skeleton import BONE, SIDES, Body, bone_transforms, skinned
from pipelines.simulate_people import main

# Each bone's joint on the left side, its far end, and its radius, in metres.
TUBES = {
    "pelvis": ((0, 0, 0.92), (0, 0, 0.8), 0.14),
    "belly": ((0, 0, 0.95), (0, 0, 1.15), 0.13),
    "chest": ((0, 0, 1.15), (0, 0, 1.45), 0.14),
    "neck": ((0, 0, 1.45), (0, 0, 1.53), 0.05),
    "head": ((0, 0, 1.53), (0, 0, 1.72), 0.09),
    "hem": ((0, 0, 0.92), (0, 0, 0.9), 0.01),
    "thigh": ((0.09, 0, 0.88), (0.09, 0, 0.48), 0.07),
    "shin": ((0.09, 0, 0.48), (0.09, 0, 0.08), 0.05),
    "foot": ((0.09, 0, 0.08), (0.09, -0.12, 0.03), 0.04),
    "toes": ((0.09, -0.12, 0.03), (0.09, -0.18, 0.03), 0.03),
    "arm": ((0.19, 0, 1.41), (0.22, 0, 1.12), 0.04),
    "forearm": ((0.22, 0, 1.12), (0.24, 0, 0.78), 0.035),
}


@pytest.fixture(scope="module")
def body():
    random, points, normals, joints = np.random.default_rng(0), [], [], []
    for name in BONE:
        start, end, radius = TUBES[name.split()[-1]]
        start, end = np.array([start, end]) * (SIDES.get(name.split()[0], 1), 1, 1)
        outward = random.normal(size=(600, 3)) * (1, 1, 0.3)
        normals.append(outward / np.linalg.norm(outward, axis=1, keepdims=True))
        points.append(start + random.random((600, 1)) * (end - start) + radius * normals[-1])
        joints.append(start)
    return Body(np.vstack(points), np.vstack(normals), np.repeat(np.eye(len(BONE)), 600, 0), np.array(joints))


def walk(body, view, elevation=0, seed=0):
    person = Person.drawn(body, np.random.default_rng(seed))
    return person.walk(person.outfit, Camera(view, elevation, 8), 40, np.random.default_rng(view))


def test_bending_a_knee_moves_the_foot_and_nothing_above(body):
    turns = np.tile(np.eye(3), (1, len(BONE), 1, 1))
    turns[0, BONE["left shin"]] = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    joints = skinned(body.joints, np.eye(len(BONE)), bone_transforms(body.joints, turns))[0].T
    np.testing.assert_allclose(joints[BONE["left foot"]], (0.09, 0.4, 0.48), atol=1e-6)
    np.testing.assert_allclose(joints[: BONE["left foot"]], body.joints[: BONE["left foot"]], atol=1e-6)


def test_the_two_side_views_head_opposite_ways_as_real_walks_do(body):
    heading = StoredEncoder.load("packaged-0.3.1").weights["heading"]
    assert (motion(walk(body, 90)) * heading).sum() > 0.3 and (motion(walk(body, 270)) * heading).sum() < -0.3


def test_a_stride_shows_from_the_side_and_not_from_the_front(body):
    side, front = ((walk(body, view)[:, 54:] > 127).any((0, 1)).sum() for view in (90, 0))
    assert 28 <= side <= 46 and front < 22


def test_a_high_camera_makes_a_walker_squat(body):
    assert walk(body, 90, elevation=45).mean() > 1.1 * walk(body, 90).mean()


def test_the_written_people_are_a_synthetic_source(body, tmp_path, monkeypatch):
    monkeypatch.setattr(population, "bodies", lambda seed: repeat(body))
    main([str(tmp_path / "people"), "--people", "2", "--walks", "3"])
    gaitkeras.convert(tmp_path / "people", tmp_path / "data")
    metadata = gaitkeras.Metadata.load(tmp_path / "data")
    assert (
        metadata.synthetic and [walk.subject for walk in sorted(metadata.walks)] == ["s0-00001"] * 3 + ["s0-00002"] * 3
    )
    assert "already exists" in refusal(main, tmp_path / "people")


@pytest.mark.skipif(bool(find_spec("anny")), reason="the simulator extra is installed")
def test_without_its_extra_the_simulator_names_it(tmp_path):
    assert "[simulator] extra" in refusal(main, tmp_path / "people")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not find_spec("anny"), reason="the simulator extra is absent")
def test_an_encoder_of_real_people_tells_annys_apart():
    embed, people = load_embedder("packaged-0.3.1"), filmed(6, [Camera(90, 0, 8)] * 2, 40, seed=5)
    first, second = np.array([[embed(one) for one in walks] for walks in people]).transpose(1, 0, 2)
    assert (first @ second.T).argmax(1).tolist() == list(range(6))

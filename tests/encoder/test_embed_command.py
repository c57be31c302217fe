"""The `embed` command on a tree of walks."""

import shutil

import numpy as np
from support import refusal

import gaitkeras
from gaitkeras.cli import main


def test_embed_writes_each_walk_and_names_the_damaged_one(people, tmp_path):
    tree = shutil.copytree(people, tmp_path / "tree")
    (tree / "bad.pkl").write_bytes(b"\x80")
    assert "bad.pkl" in refusal(main, "embed", tree, "--out", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as stored:
        assert stored["walks"].tolist() == sorted(map(str, tree.glob("*/*.pkl")))
        np.testing.assert_array_equal(stored["embeddings"], [one.vector for one in gaitkeras.embed(people)])
    before = (tmp_path / "out.npz").read_bytes()
    assert "does not exist" in refusal(main, "embed", tmp_path / "absent", "--out", tmp_path / "out.npz")
    assert (tmp_path / "out.npz").read_bytes() == before

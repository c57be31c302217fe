"""What the recognition functions do with inputs that they cannot use."""

import pickle

import numpy as np
import pytest
from support import aligned, masks, write_frames

import gaitkeras


@pytest.fixture
def walk(tmp_path):
    (tmp_path / "walk.pkl").write_bytes(pickle.dumps(aligned(0)))
    return str(tmp_path / "walk.pkl")


@pytest.fixture
def with_company(tmp_path):
    """Masks of a walker, beside somebody who stands still."""
    standing = np.repeat(masks(2, view=0, frames=1), 40, 0)
    return write_frames(tmp_path / "two", np.concatenate([masks(frames=40), standing], 2))


def test_identify_keeps_the_answers_around_a_bad_input(walk, tmp_path):
    gaitkeras.enroll("Ann", walk, gallery=tmp_path / "people.db")
    with pytest.raises(gaitkeras.IncompleteResults, match="absent.mp4: does not exist") as raised:
        gaitkeras.identify(walk, "absent.mp4", walk, gallery=tmp_path / "people.db")
    assert [match.name for match in raised.value.results] == ["Ann", "Ann"]
    assert [fault.path for fault in raised.value.faults] == ["absent.mp4"]


def test_embed_keeps_the_embeddings_after_a_bad_input(walk):
    with pytest.raises(gaitkeras.GaitError) as raised:
        gaitkeras.embed("absent.mp4", walk)
    assert [embedding.input for embedding in raised.value.results] == [walk]


def test_verify_does_not_judge_a_possible_bystander(walk, with_company):
    with pytest.raises(gaitkeras.GaitError, match="shows several people"):
        gaitkeras.verify(walk, with_company)


def test_enroll_names_its_own_argument_for_choosing_a_track(with_company, tmp_path):
    with pytest.raises(gaitkeras.GaitError, match=r"say which is Ann's with tracks= \(\d: "):
        gaitkeras.enroll("Ann", with_company, gallery=tmp_path / "people.db")

"""What the recognition functions do with inputs that they cannot use."""

import pickle
from dataclasses import replace

import pytest
from support import aligned

import gaitkeras
from gaitkeras.recognition import api


@pytest.fixture
def walk(tmp_path):
    (tmp_path / "walk.pkl").write_bytes(pickle.dumps(aligned(0)))
    return str(tmp_path / "walk.pkl")


@pytest.fixture
def with_company(walk, monkeypatch):
    """Make every input give one track, beside which somebody else was in view."""
    (track,) = api.input_tracks([walk])
    monkeypatch.setattr(api, "input_tracks", lambda *_, **__: iter([replace(track, accompanied=True)]))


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
        gaitkeras.verify(walk, walk)


def test_enroll_names_its_own_argument_for_choosing_a_track(walk, with_company, tmp_path):
    with pytest.raises(gaitkeras.GaitError, match=r"say which is Ann's with tracks= \(1: "):
        gaitkeras.enroll("Ann", walk, gallery=tmp_path / "people.db")

"""One person has one name in a gallery, and forgetting them is complete."""

import shutil
import sqlite3

import numpy as np
import pytest
from support import ROOT

from gaitkeras import GaitError, Gallery


class FullDisk(sqlite3.Connection):
    def execute(self, statement, *values):
        if statement == "VACUUM":
            raise sqlite3.OperationalError("database or disk is full")
        return super().execute(statement, *values)


def add(gallery, name, seed):
    silhouettes = np.random.default_rng(seed).integers(0, 256, (4, 64, 64), np.uint8)
    return gallery.add(name, [(silhouettes, np.ones(4))], "some encoder")


@pytest.fixture
def stored(tmp_path):
    """A gallery from release 0.3.1, which has a walk each of Ann, ann and 李明."""
    return Gallery(shutil.copy(ROOT / "tests/stored/0.3.1/gallery.db", tmp_path))


@pytest.mark.parametrize("spelling", ["zoë o'neil", "ZOE\u0308 O’NEIL", " Zoë\xa0 O'Neil\u200b"])
def test_another_spelling_adds_to_the_same_person(tmp_path, spelling):
    gallery = Gallery(tmp_path / "people.db")
    add(gallery, "Zoë O'Neil", 1)
    assert (add(gallery, spelling, 1), add(gallery, spelling, 2)) == (0, 1)
    assert gallery.people() == {"Zoë O'Neil": 2}


def test_stored_namesakes_keep_their_walks_and_gain_no_third(stored):
    for seed, name in enumerate(["ann", "ann", "ANN"]):
        add(stored, name, seed)
    assert stored.people() == {"Ann": 2, "ann": 3, "李明": 1}


def test_forget_erases_every_spelling(stored):
    assert stored.forget("Ann") == 2
    assert stored.people() == {"李明": 1}


def test_a_forget_that_could_not_rebuild_the_file_finishes_on_a_retry(tmp_path, monkeypatch):
    gallery, connect = Gallery(tmp_path / "people.db"), sqlite3.connect
    add(gallery, "Bo", 1)
    small = gallery.path.stat().st_size
    add(gallery, "Annabel", 2)
    with monkeypatch.context() as patch, pytest.raises(GaitError, match="disk is full"):
        patch.setattr(sqlite3, "connect", lambda *given, **named: connect(*given, **named, factory=FullDisk))
        gallery.forget("Annabel")
    assert gallery.people() == {"Bo": 1} and gallery.path.stat().st_size > small
    assert gallery.forget("Annabel") == 0
    assert gallery.path.stat().st_size == small and b"Annabel" not in gallery.path.read_bytes()
    with pytest.raises(GaitError, match="nobody called Annabel"):
        gallery.forget("Annabel")

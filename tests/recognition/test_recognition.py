"""The gallery, and the commands that use it. The people are drawn."""

import json
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing
from dataclasses import replace

import pytest
from support import ROOT, aligned, refusal

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.encoder.stored import StoredEncoder

NAMES = ["Zoë O'Neil", "李明", "=1+1", "<b>", "'); DROP TABLE people; --"]
STRANGER = len(NAMES)
ADDER = """
import os, signal, sys, numpy
from gaitkeras import Gallery
path, name, count, fatal = sys.argv[1:]
random = numpy.random.default_rng(list(name.encode()))
def walks(number):
    for _ in range(400 if number == int(fatal) else 1):
        yield random.integers(0, 256, (4, 64, 64), numpy.uint8), numpy.ones(4)
    if number == int(fatal):
        os.kill(os.getpid(), signal.SIGKILL)
for number in range(int(count)):
    Gallery(path).add(name, walks(number), "some encoder")
"""


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")

    def write(person, take, frames=40):
        path = folder / f"{person}-{take}-{frames}.pkl"
        path.write_bytes(pickle.dumps(aligned(person, take=take)[:frames]))
        return str(path)

    return write


@pytest.fixture
def gallery(walk, tmp_path):
    path = tmp_path / "new folder" / "people?#%.db"
    for person, name in enumerate(NAMES):
        gaitkeras.enroll(name, walk(person, 1), gallery=path)
    return path


def printed(capsys, *arguments):
    main(list(map(str, arguments)))
    return capsys.readouterr().out


def test_the_enrolled_are_named_and_a_stranger_is_unknown(gallery, walk, capsys):
    probes = [walk(person, 2) for person in range(STRANGER + 1)]
    answers = json.loads(printed(capsys, "identify", *probes, "--gallery", gallery, "--json"))
    assert [(one["input"], one["track"], one["name"]) for one in answers] == list(
        zip(probes, [1] * 6, [*NAMES, None], strict=True)
    )
    scores = [candidate["score"] for candidate in answers[0]["candidates"]]
    assert scores == sorted(scores, reverse=True) and scores[0] == answers[0]["score"]
    lines = printed(capsys, "identify", *probes, "--gallery", gallery).splitlines()
    assert [line.split("\t")[2] for line in lines] == [*NAMES, "unknown"]
    assert printed(capsys, "list", "--gallery", gallery) == "".join(f"{name}\t1 walk\n" for name in sorted(NAMES))
    (loose,) = gaitkeras.identify(probes[-1], gallery=gallery, false_accept_rate=0.5)
    assert loose.threshold < answers[-1]["threshold"]
    assert "such as 0.01" in refusal(main, "identify", probes[0], "--gallery", gallery, "--false-accept-rate", 5)
    assert gallery.stat().st_mode & 0o777 == 0o600


def test_the_confidence_passes_the_stated_rate_where_a_name_is_given(gallery, walk):
    named, stranger = gaitkeras.identify(walk(0, 2), walk(STRANGER, 2), gallery=gallery)
    assert stranger.confidence < 0.99 <= named.confidence < 1
    assert (
        gaitkeras.verify(walk(0, 1), walk(1, 2)).confidence
        < 0.99
        <= gaitkeras.verify(walk(0, 1), walk(0, 2)).confidence
    )


def test_the_free_encoder_names_people_in_the_same_gallery(gallery, walk, capsys):
    lines = printed(capsys, "identify", walk(1, 2), walk(STRANGER, 2), "--gallery", gallery, "--model", "free")
    assert [line.split("\t")[2] for line in lines.splitlines()] == [NAMES[1], "unknown"]


def test_names_are_printed_in_any_locale(gallery):
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "gaitkeras", "list", "--gallery", gallery]
    assert "李明" in subprocess.check_output(command, cwd=ROOT, env=ascii_only).decode()


def test_verify(walk, capsys):
    assert printed(capsys, "verify", walk(0, 1), walk(0, 2)).startswith("same person")
    assert json.loads(printed(capsys, "verify", walk(0, 1), walk(1, 2), "--json"))["same"] is False
    assert "too short" in refusal(main, "verify", walk(0, 1), walk(0, 2, frames=5))


def test_a_walk_is_enrolled_once_and_a_failed_enrolment_adds_nothing(gallery, walk, capsys):
    decomposed = unicodedata.normalize("NFD", NAMES[0])
    assert "0 walks" in printed(capsys, "enroll", decomposed, walk(0, 1), "--gallery", gallery)
    assert "already has this walk as 李明" in refusal(
        main, "enroll", "Ann", walk(7, 1), walk(1, 1), "--gallery", gallery
    )
    assert "does not exist" in refusal(main, "enroll", "Ann", walk(7, 1), "absent.mp4", "--gallery", gallery)
    for name in ("", " ", "Unknown", "two\nlines"):
        assert "cannot be a name" in refusal(main, "enroll", name, walk(7, 1), "--gallery", gallery)
    assert gaitkeras.Gallery(gallery).people() == dict.fromkeys(NAMES, 1)


def test_forget_leaves_no_trace_in_the_file(gallery, walk, capsys):
    with closing(sqlite3.connect(gallery)) as database:
        blobs = database.execute(
            "SELECT silhouettes, vector FROM walks JOIN vectors ON walk = id WHERE id = 1"
        ).fetchone()
    traces = [NAMES[0].encode(), *(blob[200:232] for blob in blobs)]
    assert all(trace in gallery.read_bytes() for trace in traces)
    assert "Erased 1 walk" in printed(capsys, "forget", NAMES[0], "--gallery", gallery)
    assert not any(trace in gallery.read_bytes() for trace in traces)
    assert list(gallery.parent.iterdir()) == [gallery]
    assert gaitkeras.identify(walk(0, 2), gallery=gallery)[0].name is None
    assert "has nobody called" in refusal(main, "forget", NAMES[0], "--gallery", gallery)


def test_another_encoder_gets_its_own_vectors(gallery, walk, tmp_path):
    packaged = StoredEncoder.load()
    # The same encoder with every vector negated: mixed with the first one's, it would name the least alike.
    negated = {name: -values if name in ("scale", "centre") else values for name, values in packaged.weights.items()}
    replace(packaged, weights=negated).save(tmp_path / "other")
    gaitkeras.enroll("Ann", walk(7, 1), gallery=gallery, model=tmp_path / "other")
    for model in (tmp_path / "other", None):
        matches = gaitkeras.identify(walk(1, 2), walk(7, 2), gallery=gallery, model=model)
        assert [match.name for match in matches] == [NAMES[1], "Ann"]


def test_two_writers_and_a_kill_lose_nothing_that_was_confirmed(tmp_path):
    jobs = [("a", "40", "-1"), ("b", "40", "-1"), ("c", "40", "3")]
    writers = [subprocess.Popen([sys.executable, "-c", ADDER, tmp_path / "g", *job], cwd=ROOT) for job in jobs]
    assert [writer.wait() for writer in writers] == [0, 0, -signal.SIGKILL]
    assert gaitkeras.Gallery(tmp_path / "g").people() == {"a": 40, "b": 40, "c": 3}


def test_what_is_not_a_gallery_is_refused_and_left_alone(gallery, walk, tmp_path):
    (tmp_path / "notes").write_text("my notes\n" * 100)
    for path, statement in ((tmp_path / "other", "CREATE TABLE mine (x)"), (gallery, "PRAGMA user_version = 2")):
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    for path, cause in (
        (tmp_path / "notes", "not a gallery"),
        (tmp_path / "other", "another program"),
        (gallery, "newer"),
    ):
        before = path.read_bytes()
        assert cause in refusal(main, "enroll", "Ann", walk(7, 1), "--gallery", path)
        assert path.read_bytes() == before
    assert "no gallery at" in refusal(main, "list", "--gallery", tmp_path / "absent")
    assert not (tmp_path / "absent").exists()

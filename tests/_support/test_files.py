"""Files appear whole, and are their owner's alone."""

import os
import signal
import subprocess
import sys

import pytest

from gaitkeras._support.files import cache_folder, cache_location, private_file, staged

KILLED_WRITER = """
import os, pathlib, signal, sys
from gaitkeras._support.files import private_file
with private_file(pathlib.Path(sys.argv[1])) as stream:
    stream.write(bytes(100_000))
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.mark.parametrize(("private", "modes"), [(True, [0o700, 0o700, 0o600]), (False, [0o755, 0o755, 0o644])])
def test_a_staged_folder_is_private_or_follows_the_umask(tmp_path, private, modes):
    with staged(tmp_path / "out", private) as scratch:
        (scratch / "inner").mkdir(parents=True)
        (scratch / "inner/file").write_bytes(b"walk")
    assert [mode(tmp_path / name) for name in ("out", "out/inner", "out/inner/file")] == modes
    assert os.listdir(tmp_path) == ["out"]


def test_nobody_else_can_reach_a_file_while_it_is_staged(tmp_path):
    with staged(tmp_path / "out") as scratch:
        assert (scratch.parent.parent, mode(scratch.parent)) == (tmp_path, 0o700)
        scratch.touch()


@pytest.mark.parametrize("can_name_later", [True, False])
def test_a_private_file_takes_its_place_only_when_whole(tmp_path, monkeypatch, can_name_later):
    if not can_name_later:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
        monkeypatch.setattr("tempfile._O_TMPFILE_WORKS", False)
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with private_file(path) as stream:
        stream.write(b"new")
        assert (os.listdir(tmp_path), path.read_bytes()) == (["out"], b"old")
    assert (os.listdir(tmp_path), path.read_bytes(), mode(path)) == (["out"], b"new", 0o600)


def test_a_killed_writer_leaves_nothing(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path / "out"]).returncode == -signal.SIGKILL
    assert os.listdir(tmp_path) == []


def test_a_new_cache_is_private(empty_cache):
    assert not cache_location().exists()
    assert mode(cache_folder()) == 0o700


def test_an_open_default_cache_is_made_private(tmp_path, monkeypatch):
    monkeypatch.delenv("GAITKERAS_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    cache_location().mkdir(0o755, parents=True)
    assert mode(cache_folder()) == 0o700

"""Whose walk each file of a source is taken to be."""

import os
import pickle

import pytest
from support import aligned

import gaitkeras
from gaitkeras.datasets.naming import open_data_set
from gaitkeras.walks import Walk


def admitted(source):
    """Return each clip's walk, or None if it is skipped."""
    with open_data_set(source) as (clips, roster):
        walks = {clip.path: roster.admit(clip.path, clip.walk, clip.path) for clip in clips.clips()}
    return {path: str(walk) if isinstance(walk, Walk) else None for path, walk in walks.items()}


@pytest.mark.parametrize(
    "wanted",
    [
        {"Ann/hall.mp4": "Ann-nm-01-000", "Ann/walk-on-12-03.mp4": "Ann-nm-02-000", "Bo/a.mp4": "Bo-nm-01-000"},
        {"Ann/walk-on-12-03.mp4": "Ann-nm-01-000", "Bo/clip_bg_1_2.mp4": "Bo-nm-01-000"},
        {"day 1/Zoë-nm-01-090.avi": "Zoë-nm-01-090", "day 2/001-CL-02-180.avi": "001-cl-02-180"},
        {"Ann/nm-01/000/a.pkl": "Ann-nm-01-000", "Ann/hall.mp4": "Ann-nm-02-000", "Bo/a.mp4": "Bo-nm-01-000"},
        {"a/001/fq-01/090/a.pkl": "001-fq-01-090", "b/002/nm-1/90/a.pkl": "002-nm-01-090"},
        {"Ann/Ann-fq-1-90.avi": "Ann-fq-01-090", "Bo/a.mp4": "Bo-nm-01-000"},
        {"001-fq-1-90.avi": "001-fq-01-090", "002-fq-1-90.avi": "002-fq-01-090"},
        {"walk-on-12-03.mp4": None, "a.mp4": None, "b.mp4": None},
        {"001/nm-01/090/a.pkl": "001-nm-01-090", "002/nm-01/090/a.pkl": "002-nm-01-090", "docs/demo.mp4": None},
        {"Ann/a.mp4": "Ann-nm-01-000", "Bo/a.mp4": "Bo-nm-01-000", "ann/a.mp4": "Ann-nm-02-000"},
    ],
)
def test_only_a_full_name_outranks_the_folder(tmp_path, wanted):
    for name in wanted:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert admitted(tmp_path) == {str(tmp_path / name): walk for name, walk in wanted.items()}


def test_a_manifests_spellings_of_a_name_are_one_person(tmp_path):
    (tmp_path / "walks.csv").write_text("path,subject\nb.mp4,o’neil\na.mp4,O'Neil\n", "utf-8")
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).touch()
    assert list(admitted(tmp_path / "walks.csv").values()) == ["O'Neil-nm-01-000", "O'Neil-nm-02-000"]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A data set whose folders and files have names that are not UTF-8, or hold control characters."""
    home = tmp_path_factory.mktemp("odd")
    for seed, name in enumerate([b"Zo\xeb/\xe9.pkl", b"Bo\n0 skipped./a.pkl", b"Zo\xeb/\x1b[2J\xe8.pkl"]):
        file = home / "source" / os.fsdecode(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(aligned(seed)) if seed < 2 else b"")
    data = home / os.fsdecode(b"donn\xe9es")
    return data, gaitkeras.convert(home / "source", data)


def test_the_summary_names_the_people_and_spells_out_odd_names(odd):
    lines = odd[1].summary().splitlines()
    assert lines[1:4] == ["Subjects: Bo\\n0 skipped., Zo\\xeb.", "0 missing.", "1 skipped:"]
    assert len(lines) == 5 and "/Zo\\xeb/\\x1b[2J\\xe8.pkl: " in lines[4]


def test_records_with_odd_names_are_read_back(odd):
    from gaitkeras.datasets.records import read_silhouettes

    data, metadata = odd
    assert [walk for walk, _ in read_silhouettes(data, gaitkeras.Metadata.load(data).walks)] == metadata.walks


def test_a_data_set_is_its_owners_alone(odd):
    data, _ = odd
    assert (data.stat().st_mode & 0o777, {file.stat().st_mode & 0o777 for file in data.iterdir()}) == (0o700, {0o600})

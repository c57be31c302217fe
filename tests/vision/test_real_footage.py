"""Real clips that the segmenter never trained on. `benchmarks.real_video` scores all of them."""

import cv2
import numpy as np
import pytest
from support import REAL, needs_real_data, refusal, tracks_of

import gaitkeras
from gaitkeras.cli import main

pytestmark = needs_real_data


@pytest.mark.parametrize("clip", ["kth/01/d2_1.mp4", "kth/02/d4_1.mp4", "videos/120_001_bg-02.avi"])
def test_a_lone_walker_is_one_track_with_a_walk(clip):
    (track,) = tracks_of(REAL / clip)
    assert len(track.silhouettes) >= 25


def test_a_camera_that_follows_a_hiker_gives_their_true_masks(tmp_path):
    main(["track", str(REAL / "davis/hike.mp4"), "--out", str(tmp_path / "out"), "--masks"])
    (folder,) = (tmp_path / "out/masks").iterdir()
    files = zip(sorted(folder.iterdir()), sorted((REAL / "davis/hike").iterdir()), strict=True)
    ours, true = np.array([[cv2.imread(file, cv2.IMREAD_GRAYSCALE) > 0 for file in pair] for pair in files]).swapaxes(
        0, 1
    )
    assert (ours & true).sum() / (ours | true).sum() >= 0.85


@pytest.mark.parametrize("clip", ["camel", "car-turn"])
def test_animals_and_cars_give_no_walk(tmp_path, clip):
    assert f"{clip}.mp4" in refusal(main, "embed", REAL / f"davis/nobody/{clip}.mp4", "--out", tmp_path / "out.npz")


def test_people_who_cross_a_street_are_followed(tmp_path):
    main(["track", str(REAL / "crowds/TUD-Campus.mp4"), "--out", str(tmp_path / "out")])
    ours, true = (
        np.loadtxt(file, delimiter=",") for file in (tmp_path / "out/tracks.txt", REAL / "crowds/TUD-Campus.txt")
    )
    middles = [rows[:, 2] + rows[:, 4] / 2 for rows in (ours, true)]
    is_near = (ours[:, :1] == true[:, 0]) & (abs(middles[0][:, None] - middles[1]) < 25)
    assert is_near.any(0).mean() > 0.7 and is_near.any(1).mean() > 0.9


def test_people_are_named_from_another_take(tmp_path):
    people = ["01", "02", "03", "04"]
    for person in people:
        gaitkeras.enroll(person, REAL / f"kth/{person}/d1_1.mp4", gallery=tmp_path / "people.db")
    matches = gaitkeras.identify(
        *(REAL / f"kth/{person}/d1_3.mp4" for person in people), gallery=tmp_path / "people.db"
    )
    assert [match.name for match in matches] == people

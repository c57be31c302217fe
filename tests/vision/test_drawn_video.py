"""From drawn video to tracks. Drawn people are easy to find: `test_real_footage.py` has real ones."""

from itertools import cycle

import cv2
import numpy as np
import pytest
from support import aligned, beside_somebody_still, masks, refusal, tracks_of, write_frames

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.datasets.filming import film, write_video
from gaitkeras.vision.silhouettes import align

WALK = masks(frames=40)


def overlap(track, true_masks):
    ours, theirs = track.silhouettes > 127, np.stack([align(true_masks[frame]) for frame in track.frames]) > 127
    return (ours & theirs).sum() / (ours | theirs).sum()


def shaken(frames):
    return (np.roll(frame, np.random.default_rng(at).integers(-5, 6, 2), (0, 1)) for at, frame in enumerate(frames))


def following(frames):
    """Film with a camera that keeps the walker in the middle."""
    for frame, mask in zip(frames, WALK, strict=True):
        yield np.roll(frame, 160 - round(np.nonzero(mask)[1].mean()), 1)


def crossing(seed):
    scenes = np.zeros((100, 240, 720), np.uint8)
    for index, (scene, pose) in enumerate(zip(scenes, cycle(aligned(seed, frames=100)), strict=False)):
        scene[40:190, 540 - 5 * index : 690 - 5 * index] = 255 * (cv2.resize(pose, (150, 150)) > 127)
    return scenes


@pytest.mark.parametrize(
    ("true_masks", "change"),
    [
        (WALK, iter),
        (WALK[..., ::-1].copy(), iter),
        (masks(view=0, frames=50), iter),
        (WALK, lambda frames: (frame // 4 for frame in frames)),
        (WALK, lambda frames: (frame[..., [1, 1, 1]].copy() for frame in frames)),
        (WALK, shaken),
        (WALK, following),
    ],
    ids=["plain", "other way", "at the camera", "dim", "grey", "shaken", "followed"],
)
def test_a_walker_gets_one_true_track(tmp_path, true_masks, change):
    (track,) = tracks_of(write_video(tmp_path / "walk.mp4", change(film(true_masks, 3))))
    assert len(track.frames) >= 0.8 * len(true_masks)
    assert overlap(track, true_masks) > 0.8


def test_somebody_of_a_twelfth_of_a_portrait_frames_height_is_found(tmp_path):
    small = np.stack([cv2.resize(mask, None, fx=0.5, fy=0.5) for mask in WALK]) > 127
    true_masks = np.uint8(255) * np.pad(small, ((0, 0), (400, 280), (140, 150)))
    (track,) = tracks_of(write_video(tmp_path / "walk.mp4", film(true_masks, 3)))
    assert overlap(track, true_masks) > 0.7


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_any_frame_rate_gives_25_frames_a_second(tmp_path, rate):
    retimed = WALK[(np.arange(int(1.6 * rate)) * 25 / rate).astype(int)]
    (track,) = tracks_of(write_video(tmp_path / "walk.mov", film(retimed, 3), rate))
    assert abs(len(track.silhouettes) - 40) <= 2
    assert overlap(track, retimed) > 0.8


def test_colour_crops_from_another_detector_give_the_walk(tmp_path):
    crops = (frame[mask.any(1)][:, mask.any(0)] for frame, mask in zip(film(WALK, 3), WALK, strict=True))
    (track,) = tracks_of(write_frames(tmp_path, crops, "{}.jpg"))
    assert len(track.frames) >= 32 and overlap(track, WALK) > 0.8


@pytest.mark.parametrize("kind", ["video", "masks"])
def test_people_who_cross_keep_a_track_each(tmp_path, kind):
    first, second = crossing(1), crossing(2)[..., ::-1].copy()
    both = first | second
    tracks = tracks_of(
        write_video(tmp_path / "two.mp4", film(both, 3)) if kind == "video" else write_frames(tmp_path, both)
    )
    assert len(tracks) == 2
    assert all(max(overlap(track, first), overlap(track, second)) > 0.75 for track in tracks)


def test_enroll_asks_which_of_two_walkers_is_meant(tmp_path):
    video = write_video(tmp_path / "two.mp4", film(np.concatenate([WALK, masks(2, frames=40)], 2), 3))
    said = refusal(main, "enroll", "Ann", video, "--gallery", tmp_path / "gallery")
    assert "--track" in said and "2: " in said and not (tmp_path / "gallery").exists()
    assert gaitkeras.enroll("Ann", video, gallery=tmp_path / "gallery", tracks=[2]).added == 1


@pytest.fixture(scope="module")
def with_bystander(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("two") / "two.mp4", beside_somebody_still(WALK))


def test_neither_enroll_nor_verify_guesses_between_a_walker_and_a_bystander(with_bystander, tmp_path):
    assert "--track" in refusal(main, "enroll", "Ann", with_bystander, "--gallery", tmp_path / "gallery")
    assert "several people" in refusal(main, "verify", with_bystander, with_bystander)


def test_identify_gives_the_cause_for_somebody_whose_walk_is_unusable(with_bystander, tmp_path, caplog):
    gaitkeras.enroll("Ann", write_frames(tmp_path / "ann", WALK), gallery=tmp_path / "gallery")
    (match,) = gaitkeras.identify(with_bystander, gallery=tmp_path / "gallery")
    assert f"track {3 - match.track} at 0.0–1.6 s: nobody walks" in caplog.text


def test_track_writes_a_row_and_a_mask_for_everybody_in_every_frame(with_bystander, tmp_path, capsys):
    main(["track", str(with_bystander), "--out", str(tmp_path / "out"), "--masks"])
    printed = dict(line.split("\t")[::-2] for line in capsys.readouterr().out.splitlines())
    rows = np.loadtxt(tmp_path / "out/tracks.txt", delimiter=",")
    assert rows.shape == (80, 10) and (rows[:, 7:] == -1).all() and len(printed) == 2
    walker = rows[rows[:, 1] == int(printed["a walk"])]
    assert walker[:, 0].tolist() == list(range(1, 41))
    np.testing.assert_allclose(walker[:, 2:6], [cv2.boundingRect(mask) for mask in WALK], atol=12)
    mask = cv2.imread(tmp_path / f"out/masks/{printed['a walk']}/000021.png", cv2.IMREAD_GRAYSCALE)
    assert mask.shape == (240, 640) and (mask[:, :320] & WALK[20]).sum() / (mask[:, :320] | WALK[20]).sum() > 0.8
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0
    assert "already exists" in refusal(main, "track", with_bystander, "--out", tmp_path / "out")


def test_track_fills_the_frames_that_it_passes_over(tmp_path):
    main(
        ["track", str(write_video(tmp_path / "a.mp4", film(np.repeat(WALK, 2, 0), 3), 50)), "--out", f"{tmp_path}/out"]
    )
    assert np.loadtxt(tmp_path / "out/tracks.txt", delimiter=",")[:, 0].tolist() == list(range(1, 80))


def test_frames_of_different_sizes_are_named_as_the_fault(tmp_path):
    folder = write_frames(tmp_path / "walk", (frame[: 200 + at % 2] for at, frame in enumerate(film(WALK, 3))))
    assert "differ in size" in refusal(main, "embed", folder, "--out", tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("true_masks", "cause"),
    [
        (0 * WALK, "nobody is seen in it"),
        (WALK[:12], "too short"),
        (WALK[:, :160].copy(), "head to feet"),
        (np.repeat(WALK[20:21], 40, 0), "nobody walks"),
    ],
    ids=["empty", "short", "cut off", "still"],
)
def test_an_unusable_video_gets_its_cause(tmp_path, true_masks, cause):
    said = refusal(
        main, "embed", write_video(tmp_path / "walk.mp4", film(true_masks, 3)), "--out", tmp_path / "out.npz"
    )
    assert cause in said and "walk.mp4" in said
    assert not (tmp_path / "out.npz").exists()

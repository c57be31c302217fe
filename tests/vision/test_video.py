"""From video to tracks."""

import struct
from itertools import cycle

import cv2
import numpy as np
import pytest
from support import aligned, masks, refusal, write_frames

import gaitkeras
from benchmarks.filming import film, write_video
from gaitkeras.cli import main
from gaitkeras.media.sources import without_faults
from gaitkeras.vision.reading import input_tracks
from gaitkeras.vision.silhouettes import align, at_frame_rate

WALK = masks(frames=40)


def tracks_of(path):
    return list(without_faults(input_tracks([path])))


def overlap(track, true_masks):
    ours, theirs = track.silhouettes > 127, np.stack([align(true_masks[frame]) for frame in track.frames]) > 127
    return (ours & theirs).sum() / (ours | theirs).sum()


def dim(frames):
    return (frame // 4 for frame in frames)


def boxed(frames):
    for frame, mask in zip(frames, WALK, strict=True):
        yield cv2.rectangle(frame, cv2.boundingRect(mask), (0, 0, 255))


@pytest.mark.parametrize(
    ("true_masks", "change"),
    [
        (WALK, iter),
        (WALK[:30], iter),
        (WALK[..., ::-1].copy(), iter),
        (masks(view=0, frames=60), iter),
        (WALK, dim),
        (WALK, boxed),
    ],
    ids=["plain", "short", "other way", "at the camera", "dim", "burnt-in box"],
)
def test_a_walker_in_view_from_the_first_frame_gets_one_true_track(tmp_path, true_masks, change):
    (track,) = tracks_of(write_video(tmp_path / "walk.mp4", change(film(true_masks, 3))))
    assert len(track.frames) >= 0.8 * len(true_masks)
    assert overlap(track, true_masks) > 0.8


@pytest.mark.parametrize(("shirt", "trousers"), [(0.85, 0.85), (0.2, 0.8), (0.85, 0.2)])
def test_clothes_a_shade_darker_than_the_wall_are_not_taken_for_shadow(tmp_path, shirt, trousers):
    shade = np.where(np.arange(240) < 115, shirt, trousers)[:, None]
    walls = film(0 * WALK, 3)
    frames = (
        (wall * np.where(mask, shade, 1)[..., None]).astype(np.uint8) for wall, mask in zip(walls, WALK, strict=True)
    )
    (track,) = tracks_of(write_video(tmp_path / "walk.mp4", frames))
    assert overlap(track, WALK) > 0.75


@pytest.mark.parametrize("rate", [15, 30, 60])
def test_any_frame_rate_gives_25_frames_a_second(tmp_path, rate):
    retimed = WALK[(np.arange(int(1.6 * rate)) * 25 / rate).astype(int)]
    (track,) = tracks_of(write_video(tmp_path / "walk.mov", film(retimed, 3), rate))
    assert abs(len(track.silhouettes) - 40) <= 2
    assert overlap(track, retimed) > 0.8


def test_long_gaps_are_closed_and_short_ones_bridged():
    assert at_frame_rate(np.array([0, 1, 2, 5, 100, 101]) / 25).tolist() == [0, 1, 2, 2, 3, 3, 4, 5]


def test_a_phones_rotation_is_undone(tmp_path):
    video = write_video(tmp_path / "walk.mp4", (np.rot90(frame).copy() for frame in film(WALK, 3)))
    content = video.read_bytes()
    upright, turned = (
        struct.pack(">9i", *row, 2**30)
        for row in ([1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0], [0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0])
    )
    at = content.rindex(upright)
    video.write_bytes(content[:at] + turned + content[at + len(turned) :])
    (track,) = tracks_of(video)
    assert overlap(track, WALK) > 0.8


def test_people_who_cross_are_never_mixed_in_a_track(tmp_path):
    def crossing(seed):
        scenes = np.zeros((100, 240, 720), np.uint8)
        for index, (scene, pose) in enumerate(zip(scenes, cycle(aligned(seed)), strict=False)):
            scene[40:190, 540 - 5 * index : 690 - 5 * index] = 255 * (cv2.resize(pose, (150, 150)) > 127)
        return scenes

    first, second = crossing(1), crossing(2)[..., ::-1].copy()
    for video in (film(first | second, 3), (cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR) for mask in first | second)):
        tracks = tracks_of(write_video(tmp_path / "two.mp4", video))
        assert len(tracks) == 4
        assert all(max(overlap(track, first), overlap(track, second)) > 0.75 for track in tracks)
    said = refusal(main, "enroll", "Ann", tmp_path / "two.mp4", "--gallery", tmp_path / "gallery")
    assert "--track" in said and "4: " in said and not (tmp_path / "gallery").exists()
    assert gaitkeras.enroll("Ann", tmp_path / "two.mp4", gallery=tmp_path / "gallery", tracks=[2]).added == 1
    assert len(tracks_of(write_frames(tmp_path / "masks", first | second))) == 4


def test_a_bystander_is_not_enrolled_in_place_of_somebody_who_is_cut_off(tmp_path):
    both = np.concatenate([WALK, np.roll(masks(2, frames=40), 70, axis=1) * (np.arange(240) > 70)[:, None]], 2)
    video = write_video(tmp_path / "two.mp4", film(both, 3))
    assert len(tracks_of(video)) == 1
    assert "--track" in refusal(main, "enroll", "Ann", video, "--gallery", tmp_path / "gallery")


def test_frames_of_different_sizes_are_named_as_the_fault(tmp_path):
    frames = [frame[: 200 + index % 2] for index, frame in enumerate(film(WALK, 3))]
    assert "differ in size" in refusal(
        main, "embed", write_frames(tmp_path / "walk", frames), "--out", tmp_path / "a.npz"
    )


def test_a_folder_of_masks_that_lack_their_waist_is_one_walk(tmp_path):
    broken = WALK * (abs(np.arange(240) - 115) > 22)[:, None]
    (track,) = tracks_of(write_frames(tmp_path / "walk", broken))
    assert len(track.frames) == 40


def panned(frames):
    return (frame[:, index : index + 270].copy() for index, frame in enumerate(frames))


def arrives_and_stands():
    return np.concatenate([0 * WALK, 0 * WALK[:20], np.repeat(WALK[20:21], 40, 0)])


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (lambda: panned(film(WALK, 3)), "the camera moves"),
        (lambda: film(0 * WALK, 3), "nobody is seen in it"),
        (lambda: film(WALK[:12], 3), "too short"),
        (lambda: film(WALK[:, :150].copy(), 3), "head to feet"),
        (lambda: film(arrives_and_stands(), 3), "nobody walks"),
    ],
)
def test_an_unusable_video_gets_its_cause(tmp_path, frames, cause):
    said = refusal(main, "embed", write_video(tmp_path / "walk.mp4", frames()), "--out", tmp_path / "out.npz")
    assert cause in said and "walk.mp4" in said
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize("seed", range(2))
def test_trousers_of_nearly_the_walls_tint_keep_their_legs_and_lose_their_shadow(tmp_path, seed):
    folds = cv2.resize(np.random.default_rng(seed).normal(0, 1, (30, 40)), WALK.shape[:0:-1])
    cloth = np.where(
        np.arange(240)[:, None, None] < 115, 0.2, np.dstack([0.56 + 0 * folds] * 2 + [0.66 + 0.03 * folds])
    )
    frames = []
    for wall, mask in zip(film(0 * WALK, 3), WALK, strict=True):
        left, top, width, height = cv2.boundingRect(mask)
        floor = np.ones((*mask.shape, 1))
        floor[top + height - 5 : top + height + 1, left : left + width + 30] = 0.62
        frames.append((wall * np.where(mask[..., None] > 0, cloth, floor)).astype(np.uint8))
    (track,) = tracks_of(write_video(tmp_path / "walk.mp4", frames))
    assert overlap(track, WALK) > 0.8

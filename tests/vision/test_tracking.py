"""The tracker, on detections that are made up."""

import numpy as np
import pytest

from gaitkeras.media.frames import Frame
from gaitkeras.vision import tracking
from gaitkeras.vision.detection import Detection

IMAGE, BODY = np.zeros((300, 1000), np.uint8), np.full((20, 8), 255, np.uint8)
RED, BLUE = np.tile([0.0, 0, 200], (6, 1)), np.tile([200.0, 0, 0], (6, 1))


def person(x, colours=RED, confidence=1.0):
    box = (x - 20, 100, x + 20, 200)
    return Detection(box, BODY, box, confidence, colours=colours)


def followed(scene, frames=100, rate=25):
    """Return each track's x in each of its frames. `scene` gives a frame's detections."""
    tracker, ended = tracking.Tracker(separates_people=True), []
    for index in range(frames):
        ended += tracker.update(Frame.of(index, index / rate, IMAGE), scene(index))
    return [{seen.frame: round(500 * sum(seen.box[::2])) for seen in track} for _, track in ended + tracker.finish()]


@pytest.mark.parametrize("seed", range(4))
def test_people_in_the_same_clothes_keep_their_tracks_through_a_crossing(seed):
    random = np.random.default_rng(seed)

    def scene(index):
        right, left = 300 + 4 * index, 700 - 4 * index
        return [person(x + random.integers(-3, 4)) for x in ([right] if abs(right - left) < 30 else [right, left])]

    assert sorted((track[0] > 500, track[99] > 500) for track in followed(scene)) == [(False, True), (True, False)]


def test_a_track_survives_a_pillar():
    (track,) = followed(lambda index: [] if 40 <= index < 65 else [person(100 + 4 * index)])
    assert len(track) == 75


def test_somebody_else_who_comes_out_from_the_pillar_gets_a_new_track():
    tracks = followed(lambda index: [] if 40 <= index < 65 else [person(100 + 4 * index, RED if index < 40 else BLUE)])
    assert sorted(map(len, tracks)) == [35, 40]


def test_whoever_could_be_either_of_two_lost_people_is_given_to_neither():
    tracks = followed(lambda index: [person(480), person(520)] if index < 30 else [person(500)] * (index >= 55))
    assert sorted(min(track) for track in tracks) == [0, 0, 55]


def test_seven_frames_a_second_are_enough():
    (track,) = followed(lambda index: [person(100 + 17 * index)], 40, rate=7)
    assert len(track) == 40


def test_flickers_and_doubtful_detections_make_no_track():
    assert followed(lambda index: [person(100, confidence=0.5), *[person(700)] * (index % 20 < 2)]) == []


def test_a_track_ends_before_it_grows_without_bound(monkeypatch):
    monkeypatch.setattr(tracking, "MAX_SIGHTINGS", 40)
    assert list(map(len, followed(lambda index: [person(500)]))) == [40, 40, 20]

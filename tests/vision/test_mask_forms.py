"""One walk's masks, saved as segmenters and toolkits save them, give one embedding. What is no walk is refused."""

import pickle

import cv2
import numpy as np
import pytest
from PIL import Image
from support import aligned, masks, records, refusal, tracks_of, vector, write_frames

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.datasets.filming import write_video

# A drawn walker's first frames are cut off by the picture's edge, which aligned frames could not show.
WALK, ALIGNED = masks(frames=52)[2:], aligned(1, frames=52)[2:]
PARTS = np.broadcast_to((np.arange(240) // 13 % 11 + 1).astype(np.uint8)[:, None], WALK.shape[1:])
CLOTHES = np.random.default_rng(0).integers(1, 256, (*WALK.shape[1:], 3), np.uint8)


def painted(mask, body, background):
    return np.where(mask[..., None] > 0, body, background).astype(np.uint8)


IMAGES = {
    "part labels": lambda mask: PARTS * (mask > 0),
    "part labels in colour": lambda mask: painted(mask, cv2.applyColorMap(PARTS * 23, cv2.COLORMAP_JET), 0),
    "black on white": lambda mask: 255 - mask,
    "green on red": lambda mask: painted(mask, (0, 255, 0), (0, 0, 255)),
    "yellow on purple": lambda mask: painted(mask, (36, 231, 253), (84, 1, 68)),
    "in alpha": lambda mask: np.dstack([CLOTHES, mask]),
    "opaque alpha": lambda mask: np.dstack([mask, mask, mask, mask | 255]),
    "cut-out on black": lambda mask: painted(mask, CLOTHES, 0),
    "cut-out on white": lambda mask: painted(mask, CLOTHES - 1, 255),
    "soft edges": lambda mask: cv2.GaussianBlur(mask, (0, 0), 0.8),
}
ARRAYS = {
    "trimmed to 44.pkl": ALIGNED[..., 10:54],
    "list.pkl": list(ALIGNED),
    "channel first.pkl": ALIGNED[:, None],
    "channel last.npy": ALIGNED[..., None],
    "floats.npy": ALIGNED / 255,
    "inverted.npy": 255 - ALIGNED,
    "raw booleans.npy": WALK > 0,
    "raw labels.npy": (PARTS * (WALK > 0)).astype(np.int64),
    "tight crops.pkl": [mask[mask.any(1)][:, mask.any(0)] for mask in WALK],
    "with other arrays.npz": {"masks": ALIGNED, "frame_numbers": np.arange(50)},
}


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(content))
    elif path.suffix == ".npz":
        np.savez_compressed(path, **content)
    else:
        np.save(path, content)
    return path


def filmed_at(rate, walk=ALIGNED):
    return walk[(np.arange(len(walk) * rate // 25) * 25 / rate + 0.5).astype(int).clip(max=len(walk) - 1)]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return vector(write_frames(tmp_path_factory.mktemp("clean"), WALK))


@pytest.mark.parametrize("form", IMAGES)
def test_each_form_of_image_gives_the_clean_walk(clean, tmp_path, form):
    assert vector(write_frames(tmp_path, map(IMAGES[form], WALK))) @ clean >= 0.99


@pytest.mark.parametrize("name", ARRAYS)
def test_each_form_of_array_gives_the_clean_walk(clean, tmp_path, name):
    assert vector(saved(tmp_path / name, ARRAYS[name])) @ clean >= 0.99


def test_a_palette_with_a_clear_background_gives_the_clean_walk(clean, tmp_path):
    for number, mask in enumerate(WALK):
        image = Image.fromarray(PARTS * (mask > 0))
        image.putpalette([255, 255, 255] + [40, 90, 200] * 11)
        image.save(tmp_path / f"{number}.png", transparency=0)
    assert vector(tmp_path) @ clean >= 0.99


def test_a_video_of_inverted_masks_gives_the_clean_walk(clean, tmp_path):
    images = (painted(mask, (0, 0, 0), (255, 255, 255)) for mask in WALK)
    assert vector(write_video(tmp_path / "masks.mp4", images)) @ clean >= 0.95


@pytest.mark.parametrize("name", ["{:3d}.png", "frame{:4d}.png", "walk ({}).png"])
def test_frames_are_read_in_the_order_of_their_numbers(clean, tmp_path, name):
    assert vector(write_frames(tmp_path, WALK, name)) @ clean == pytest.approx(1, abs=1e-4)


def test_frames_named_by_their_time_are_read_in_order(clean, tmp_path):
    for number, mask in enumerate(WALK):
        cv2.imwrite(tmp_path / f"{round(number / 25, 2)}.png", mask)
    assert vector(tmp_path) @ clean == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("rate", "cosine"), [(10, 0.9), (30, 0.99), (60, 0.99)])
def test_fps_gives_the_walk_at_25_frames_a_second(clean, tmp_path, rate, cosine):
    main(
        [
            "embed",
            str(write_frames(tmp_path / "walk", filmed_at(rate))),
            "--fps",
            str(rate),
            "--out",
            f"{tmp_path}/a.npz",
        ]
    )
    assert np.load(tmp_path / "a.npz")["embeddings"][0] @ clean >= cosine


@pytest.mark.parametrize("rate", [10, 60])
def test_without_fps_the_stride_retimes_the_walk_with_a_note(tmp_path, caplog, rate):
    walk = saved(tmp_path / "walk.npy", filmed_at(rate, aligned(4, frames=75)))
    assert vector(walk) @ vector(walk, fps=rate) == pytest.approx(1, abs=1e-4)
    assert f"read at {rate} frames a second" in caplog.text


def test_a_manifest_gives_each_walk_its_rate(tmp_path):
    saved(tmp_path / "a.npy", filmed_at(30))
    saved(tmp_path / "b.npy", filmed_at(15))
    (tmp_path / "walks.csv").write_text("path,subject,fps\na.npy,Ann,30000/1001\nb.npy,Bo,\n")
    gaitkeras.convert(tmp_path / "walks.csv", tmp_path / "data", fps=15)
    assert [len(record["silhouettes"]) for record in records(tmp_path / "data", 0)] == [50, 49]


def sliding_box():
    frames = np.zeros_like(WALK)
    for index, frame in enumerate(frames):
        frame[40:190, 20 + 4 * index : 70 + 4 * index] = 255
    return frames


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (np.full_like(WALK, 255), "every frame is blank"),
        (np.full_like(ALIGNED, 255), "every frame is blank"),
        (np.random.default_rng(0).random(ALIGNED.shape) > 0.5, "noise"),
        (np.random.default_rng(0).random(WALK.shape) > 0.5, "noise"),
        (np.random.default_rng(0).integers(256, size=ALIGNED.shape, dtype=np.uint8), "nobody is seen"),
        (sliding_box(), "solid boxes"),
        (np.stack([cv2.resize(crop, (64, 64)) for crop in ARRAYS["tight crops.pkl"]]), "stretched to a square"),
        (np.stack([np.roll(WALK[25], index, 1) for index in range(50)]), "the legs do not move"),
        (ALIGNED[0], "a single image"),
        (np.random.default_rng(0).random((50, 17, 3)), "poses"),
        (np.random.default_rng(0).random((50, 17, 2)), "poses"),
    ],
)
@pytest.mark.parametrize("command", ["embed", "enroll"])
def test_what_is_no_walk_is_refused_with_its_cause(tmp_path, content, cause, command):
    walk, out = saved(tmp_path / "walk.npy", content), tmp_path / "out.npz"
    said = refusal(
        main, *(["embed", walk, "--out", out] if command == "embed" else ["enroll", "Ann", walk, "--gallery", out])
    )
    assert cause in said and "walk.npy" in said and not out.exists()


def test_convert_skips_what_is_no_walk(tmp_path):
    saved(tmp_path / "source/Ann/walk.npy", ALIGNED)
    saved(tmp_path / "source/Bo/box.npy", sliding_box())
    metadata = gaitkeras.convert(tmp_path / "source", tmp_path / "data")
    assert len(metadata.walks) == 1 and "solid boxes" in metadata.skipped[0][1]


@pytest.mark.parametrize(
    "names", [("001-nm-01-090-{:03d}.png", "002-nm-01-090-{:03d}.png"), ("w1_{}.png", "w2_{}.png")]
)
def test_walks_in_one_flat_folder_each_have_their_own_path(tmp_path, names):
    for seed, name in enumerate(names):
        write_frames(tmp_path, aligned(seed), name)
    assert [found.input for found in gaitkeras.embed(tmp_path)] == [
        f"{tmp_path}/{name.split('{')[0][:-1]}" for name in names
    ]


@pytest.mark.parametrize("gap", [0, 30])
def test_one_person_after_another_is_two_tracks(clean, tmp_path, gap):
    folder = write_frames(tmp_path, np.concatenate([WALK, 0 * WALK[:gap], masks(2, frames=50)]))
    first, second = gaitkeras.embed(folder)
    assert (first.track, second.track) == (1, 2) and first.vector @ clean == pytest.approx(1, abs=1e-4)


def test_convert_does_not_splice_two_people_into_a_walk(tmp_path):
    write_frames(tmp_path / "source/001/nm-01/090", np.concatenate([WALK, masks(2, frames=50)]))
    assert "several people" in refusal(main, "convert", tmp_path / "source", tmp_path / "data")


def test_masks_that_lack_their_waist_are_one_walk(tmp_path):
    (track,) = tracks_of(write_frames(tmp_path, WALK * (abs(np.arange(240) - 115) > 22)[:, None]))
    assert len(track.sightings) == 50 and not track.problem


def test_a_flickering_post_is_no_part_of_the_walk(clean, tmp_path):
    wide = np.pad(WALK, ((0, 0), (0, 0), (0, 120)))
    wide[::2, 40:180, 420:430] = 255
    assert vector(write_frames(tmp_path, wide)) @ clean >= 0.99


def test_aligned_frames_are_two_tracks_across_a_long_blank(tmp_path):
    both = np.concatenate([ALIGNED, 0 * ALIGNED, aligned(2)])
    assert [len(track.silhouettes) for track in tracks_of(saved(tmp_path / "two.npy", both))] == [50, 40]

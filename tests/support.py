import io
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pytest

from gaitkeras.data.synthetic import CANVAS, Walker

ROOT = Path(__file__).parent.parent


def masks(seed=1, view=90, frames=12):
    return Walker.from_seed(seed).walk("nm", view, 1, frames)


def crossing(seed=1):
    """A walker who enters and leaves an empty scene; also, for each frame, whether all of them is in view."""
    figures = Walker.from_seed(seed).walk("nm", 90, 1, 40)
    wide = np.pad(figures, ((0, 0), (0, 0), (400, 400)))
    seen = np.stack([frame[:, start : start + 320] for frame, start in zip(wide, range(90, 730, 16), strict=True)])
    return seen, seen.sum((1, 2)) == figures.sum((1, 2))


def film(masks, seed):
    """Paint masks as a figure in front of a textured wall, with sensor noise: (frames, 240, 320, 3)."""
    random = np.random.default_rng(seed)
    wall = random.uniform(110, 190, 3) + sum(
        cv2.resize(random.normal(0, 12, (cells, cells, 3)), CANVAS[::-1], interpolation=cv2.INTER_CUBIC)
        for cells in (3, 9, 27, 81)
    )
    clothes = random.uniform(10, 60, 3)
    scenes = (np.where(mask[..., None] > 0, clothes, wall) + random.normal(0, 2, wall.shape) for mask in masks)
    return np.stack([scene.clip(0, 255).astype(np.uint8) for scene in scenes])


def write_frames(folder, frames, name="{:03d}.png", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, first):
        cv2.imencode(Path(name).suffix, frame)[1].tofile(folder / name.format(number))
    return folder


def write_video(path, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def tar_gz(files):
    """Pack a mapping of names to bytes; None makes a folder."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.type, member.size = (tarfile.DIRTYPE, 0) if content is None else (tarfile.REGTYPE, len(content))
            archive.addfile(member, io.BytesIO(content or b""))
    return buffer.getvalue()


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def records(data, view=90):
    """Read a view as any user of tensorflow-datasets would."""
    import tensorflow_datasets as tfds

    return list(tfds.as_numpy(tfds.builder_from_directory(data).as_dataset(split=f"view_{view:03d}")))


def refusal(main, *arguments):
    """Run a command that must fail, and return its one line."""
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert stop.value.code.startswith("error: ")
    assert "\n" not in stop.value.code
    return stop.value.code

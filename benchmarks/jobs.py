"""Each feature as a command, as a Python call, and as its baseline."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import gaitkeras
from benchmarks import floors, inputs, plain
from experiments.angle_sweep import PROTOCOL
from gaitkeras._support.files import cache_folder
from gaitkeras._support.threads import threaded
from gaitkeras.serving.formats import EXPORT_FORMATS

HEAD_EPOCHS, RESOLUTION = 50, 80
Work = Callable[[Any, Path], object]


@dataclass(frozen=True)
class Job:
    """`make` fills a folder for one size. The rest take what it returned, and a new path to write to."""

    sizes: tuple[Any, Any]
    unit: str
    make: Callable[[Path, Any], Any]
    command: Callable[[Any, Path], list[object]] | None
    call: Work
    baseline: Work
    baseline_name: str
    before_each: Callable[[], None] = lambda: None
    on_one_core: bool = False
    floor: floors.Floor = field(default_factory=dict)


def _conversion(sizes: tuple[int, int], make: Any, baseline: Work, name: str, **more: Any) -> Job:
    def command(source: Path, out: Path) -> list[object]:
        return ["gaitkeras", "convert", source, out]

    return Job(sizes, "walks", make, command, lambda *paths: gaitkeras.convert(*paths), baseline, name, **more)


def _fit(sizes: tuple[int, int], make: Any, baseline: Work, name: str, **settings: Any) -> Job:
    def command(data: Path, out: Path) -> list[object]:
        options = [part for option, value in settings.items() for part in (f"--{option}", value)]
        return ["experiments.angle_sweep", "--data", data, "--out", out, "--views", 90, "--no-export", *options]

    def call(data: Path, out: Path) -> None:
        PROTOCOL.run(data=data, out=out, views=[90], export=False, **settings)

    return Job(sizes, "walks", make, command, call, baseline, name)


def _export(kind: str) -> Job:
    return Job(
        ("encoder", "vit-b16"),
        "",
        inputs.model,
        lambda model, out: ["gaitkeras", "export", model, "--format", kind, "--out", out],
        lambda model, out: gaitkeras.export_model(model, kind, out),
        partial(plain.export, kind=kind),
        {"savedmodel": "Keras's export", "onnx": "tf2onnx", "litert": "TFLiteConverter"}[kind],
        floor=floors.LOADING | floors.EXPORTERS[kind],
    )


def _with_features(folder: Path, walks: int) -> Path:
    gaitkeras.extract_features(data := inputs.records(folder, walks))
    return data


def _read_records(data: Path, out: Path) -> None:
    from gaitkeras.datasets.decoding import decode_frames
    from gaitkeras.datasets.metadata import Metadata
    from gaitkeras.datasets.records import EncodedWalks

    for _ in threaded(
        lambda _, frames: decode_frames(frames), EncodedWalks(data, frozenset(Metadata.load(data).walks))
    ):
        pass


def _video(folder: Path, seconds: int) -> Path:
    inputs.gallery(folder, 1)
    return inputs.crossings(folder, seconds)


def _search(gallery: Path, out: Path) -> None:
    recogniser = gaitkeras.Recogniser(gallery)
    vector = recogniser.embed(next(inputs.aligned_walks(gallery.parent)))
    for _ in range(plain.SEARCHES):
        recogniser.search(vector)


JOBS = {
    "convert-png": _conversion(
        (20, 200), inputs.pngs, plain.convert_pngs, "OpenCV loop", on_one_core=True, floor=floors.IMAGES
    ),
    "convert-zip": _conversion((20, 200), inputs.archive, plain.convert_archive, "unpacking, OpenCV loop"),
    "convert-pkl": _conversion((60, 600), inputs.pickles, plain.convert_pickles, "OpenCV loop", floor=floors.IMAGES),
    "convert-video": _conversion(
        (10, 100), inputs.videos, plain.convert_videos, "OpenCV loop with MOG2", on_one_core=True, floor=floors.VIDEO
    ),
    "read-records": Job((60, 600), "walks", inputs.records, None, _read_records, plain.read_records, "TFDS"),
    "features": Job(
        (2, 20),
        "walks",
        inputs.records,
        lambda data, out: ["pipelines.extract_features", data],
        lambda data, out: gaitkeras.extract_features(data),
        plain.features,
        "float32 keras-hub",
        before_each=lambda: shutil.rmtree(cache_folder() / "features", ignore_errors=True),
        floor=floors.LOADING | floors.NETWORKS,
    ),
    "head-fit": _fit(
        (120, 1200),
        _with_features,
        partial(plain.fit_head, epochs=HEAD_EPOCHS),
        "`model.fit` on features",
        epochs=HEAD_EPOCHS,
    ),
    "fine-tune": _fit(
        (10, 100),
        partial(inputs.records, frames=2),
        partial(plain.fine_tune, resolution=RESOLUTION),
        "keras-hub, `model.fit`",
        finetune="all",
        resolution=RESOLUTION,
        epochs=1,
    ),
    "embed": Job(
        (30, 300),
        "walks",
        inputs.pickles,
        lambda source, out: ["gaitkeras", "embed", source, "--out", out.with_suffix(".npz")],
        lambda source, out: gaitkeras.embed(source),
        plain.embed,
        "Keras, a walk at a time",
        floor=floors.NETWORKS,
    ),
    "video": Job(
        (6, 60),
        "seconds",
        _video,
        lambda video, out: ["gaitkeras", "identify", video, "--gallery", video.with_name("gallery.db")],
        lambda video, out: gaitkeras.identify(video, gallery=video.with_name("gallery.db")),
        plain.subtract_background,
        "MOG2 alone",
        floor=floors.VIDEO,
    ),
    "gallery": Job(
        (10_000, 100_000),
        "walks",
        inputs.gallery,
        lambda gallery, out: ["gaitkeras", "identify", gallery.with_name("probe"), "--gallery", gallery],
        _search,
        plain.search,
        "SQLite and numpy",
    ),
    **{f"export-{kind}": _export(kind) for kind in EXPORT_FORMATS},
}

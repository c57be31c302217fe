"""The baselines: each job as one would first write it with the same libraries, unchecked and untuned."""

import io
import pickle
import sqlite3
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import gaitkeras
from benchmarks.inputs import aligned_walks
from gaitkeras.vit.presets import BACKBONES

SEARCHES = 10


def _cropped(mask: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(mask.any(1))
    if len(rows) < 2:
        return np.zeros((64, 64), np.uint8)
    body = mask[rows[0] : rows[-1] + 1]
    body = cv2.resize(body, (max(1, 64 * body.shape[1] // len(body)), 64), interpolation=cv2.INTER_AREA)
    centre = np.searchsorted(np.cumsum(body.sum(0)), body.sum() / 2)
    return np.pad(body, ((0, 0), (32, 32)))[:, centre : centre + 64]


def _write_records(walks: Iterable[list[np.ndarray]], out: Path) -> None:
    import tensorflow as tf

    with tf.io.TFRecordWriter(str(out), "GZIP") as writer:
        for silhouettes in walks:
            example = tf.train.Example()
            for index in np.linspace(0, len(silhouettes) - 1, 6, dtype=int):
                frame = cv2.imencode(".png", cv2.resize(silhouettes[index], (256, 256)))[1]
                example.features.feature["frames"].bytes_list.value.append(frame.tobytes())
            example.features.feature["silhouettes"].bytes_list.value.append(np.stack(silhouettes).tobytes())
            writer.write(example.SerializeToString())


def _foreground(video: Path) -> Iterator[np.ndarray]:
    capture, subtractor = cv2.VideoCapture(str(video)), cv2.createBackgroundSubtractorMOG2()
    while (frame := capture.read()[1]) is not None:
        yield subtractor.apply(frame)


def convert_pngs(source: Path, out: Path) -> None:
    walks = (sorted(folder.iterdir()) for folder in source.glob("*/*/*"))
    _write_records(([_cropped(cv2.imread(file, cv2.IMREAD_GRAYSCALE)) for file in files] for files in walks), out)


def convert_archive(source: Path, out: Path) -> None:
    with zipfile.ZipFile(source) as download:
        for name in download.namelist():
            with tarfile.open(fileobj=io.BytesIO(download.read(name))) as tar:
                tar.extractall(out / "tree", filter="data")
    convert_pngs(out / "tree", out / "records")


def convert_pickles(source: Path, out: Path) -> None:
    _write_records(map(list, aligned_walks(source)), out)


def convert_videos(source: Path, out: Path) -> None:
    _write_records((list(map(_cropped, _foreground(video))) for video in source.rglob("*.avi")), out)


def subtract_background(video: Path, out: Path) -> None:
    for _ in _foreground(video):
        pass


def _walks(data: Path) -> Any:
    import tensorflow_datasets as tfds

    return tfds.builder_from_directory(data).as_dataset(split="view_090")


def read_records(data: Path, out: Path) -> None:
    for _ in _walks(data):
        pass


def _frames(data: Path) -> Any:
    import tensorflow as tf

    return _walks(data).map(lambda walk: tf.cast(walk["frames"], tf.float32) / 127.5 - 1)


def _backbone() -> Any:
    import keras_hub

    return keras_hub.models.Backbone.from_preset(BACKBONES["vit-b16"].weights)


def features(data: Path, out: Path) -> None:
    from gaitkeras.vit.backbone import whole_backbone

    backbone = whole_backbone(_backbone())
    np.save(out, np.concatenate([backbone.predict_on_batch(frames)[:, 0] for frames in _frames(data)]))


def _fit_and_score(model: Any, inputs: np.ndarray, epochs: int) -> None:
    import keras

    labels, trained = np.arange(len(inputs)) % 3, round(0.7 * len(inputs))
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])
    tested = inputs[trained:], labels[trained:]
    model.fit(inputs[:trained], labels[:trained], 16, epochs, verbose=0, validation_data=tested)
    model.predict(inputs, 16, verbose=0)


def fit_head(data: Path, out: Path, epochs: int) -> None:
    import keras

    from gaitkeras.datasets.metadata import Metadata

    cached = np.random.default_rng(0).standard_normal((6 * len(Metadata.load(data).walks), 768), np.float32)
    _fit_and_score(keras.Sequential([keras.layers.Dense(3)]), cached, epochs)


def fine_tune(data: Path, out: Path, resolution: int) -> None:
    import keras
    import tensorflow as tf

    from gaitkeras.vit.backbone import whole_backbone

    backbone = whole_backbone(_backbone(), resolution)
    model = keras.Model(backbone.input, keras.layers.Dense(3)(backbone.output[:, 0]))
    _fit_and_score(model, np.concatenate([tf.image.resize(frames, (resolution,) * 2) for frames in _frames(data)]), 1)
    keras.Model(model.input, model.output).save_weights(out.with_suffix(".weights.h5"))


def _packaged_network() -> Any:
    from gaitkeras.encoder.network import network_of
    from gaitkeras.encoder.stored import StoredEncoder

    return network_of(StoredEncoder.load())


def embed(source: Path, out: Path) -> None:
    encoder = _packaged_network()
    np.save(out, np.concatenate([encoder.predict_on_batch(walk[None]) for walk in aligned_walks(source)]))


def search(gallery: Path, out: Path) -> None:
    with closing(sqlite3.connect(gallery)) as database:
        rows = [np.frombuffer(vector, "<f2") for (vector,) in database.execute("SELECT vector FROM vectors")]
    vectors = np.array(rows, np.float32)
    out.write_bytes(pickle.dumps([np.argsort(vectors @ vectors[0])[-5:] for _ in range(SEARCHES)]))


def export(model: Path | str, out: Path, kind: str) -> None:
    """Use the format's usual converter: Keras's own, LiteRT's or tf2onnx."""
    import tensorflow as tf

    from gaitkeras.serving.served import FRAMES, WALKS

    loaded, spec = (
        (_packaged_network(), WALKS) if model == "packaged" else (gaitkeras.load_classifier(model)[0], FRAMES)
    )
    loaded(tf.zeros([size or 1 for size in spec.shape], tf.uint8))
    function = tf.function(loaded, [spec])
    if kind == "onnx":
        import tf2onnx

        tf2onnx.convert.from_function(function, [spec], output_path=str(out))
        return
    loaded.export(str(out), input_signature=[spec], verbose=False)
    if kind == "litert":
        out.with_suffix(".tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(out)).convert())

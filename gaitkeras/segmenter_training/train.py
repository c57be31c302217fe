"""From photographs to the segmenter's two ONNX files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnxruntime
import pandas as pd

from gaitkeras._support.files import digest, staged
from gaitkeras.errors import needs_extra
from gaitkeras.reporting.csv_files import write_csv
from gaitkeras.segmenter_training import networks, samples
from gaitkeras.segmenter_training.decoys import find_decoys
from gaitkeras.segmenter_training.material import Material
from gaitkeras.training.checkpoint import CHECKPOINT_FILE, History
from gaitkeras.training.loop import run_epochs
from gaitkeras.training.run_folder import RunIdentity

PEAK_RATE = 1.2e-3
WEIGHT_DECAY = 0.03
# History and checkpoints come after each round of this many steps.
ROUND_STEPS = 500
# After each round, this many batches of the held-out people are scored.
SCORED_BATCHES = 8
# The int8 ranges are measured on eight pictures from each of this many batches.
TYPICAL_BATCHES = 16
# Decoys come after this share of the mask network's steps.
PLAIN_SHARE = 0.35

Batch = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Task:
    """One of the two networks, with what it learns from."""

    name: str
    network: Callable[[], keras.Model]
    sample: Callable[[Material, np.random.Generator], Batch]
    loss: Callable[[Any, Any], Any]
    batch_size: int

    def batches(self, material: Material, first_step: int = 0, plain_steps: int = 0) -> Iterator[Batch]:
        """Each batch depends on its step alone, so that a resumed fit sees the same ones.

        Decoys are left out of the first `plain_steps`: they are a hard lesson until people are learnt.
        """
        plain = replace(material, decoys=[])
        for step in count(first_step):
            random, used = np.random.default_rng(step), plain if step < plain_steps else material
            pictures, targets = zip(*(self.sample(used, random) for _ in range(self.batch_size)), strict=True)
            yield np.stack(pictures), np.stack(targets)


MASKS = Task("masks", networks.mask_network, samples.mask_sample, networks.mask_loss, 24)
PROPOSALS = Task("proposals", networks.proposal_network, samples.proposal_sample, networks.proposal_loss, 16)


def train_segmenter(
    people: Path, scenes: Path, objects: Path, out: Path, mask_steps: int, proposal_steps: int, policy: str
) -> None:
    """Train or resume both networks, and write `proposals.onnx` and `masks.onnx` into `out`."""
    needs_extra("Training the segmenter", "tf2onnx", "segmenter")
    files = [
        [file.name, file.stat().st_size] for folder in (people, scenes, objects) for file in sorted(folder.rglob("*.*"))
    ]
    settings = {"data": digest(files), "mask_steps": mask_steps, "proposal_steps": proposal_steps}
    with RunIdentity("segmenter", settings).claim(out):
        trained, held_out = Material.load(people, scenes, objects, out / "bystanders.json")
        proposer = onnxruntime.InferenceSession(_finished(PROPOSALS, trained, held_out, out, proposal_steps, policy))
        decoys = find_decoys(trained, lambda picture: proposer.run(None, {"pixels": picture[None]})[0][0])
        _finished(MASKS, replace(trained, decoys=decoys), held_out, out, mask_steps, policy)


def _finished(task: Task, trained: Material, held_out: Material, out: Path, steps: int, policy: str) -> Path:
    from gaitkeras.segmenter_training.export import write_int8

    file, folder = out / f"{task.name}.onnx", out / task.name
    if not file.exists():
        keras.config.set_dtype_policy(policy)
        try:
            network, history = fit(task, trained, held_out, folder, steps)
        finally:
            keras.config.set_dtype_policy("float32")
        write_csv(pd.DataFrame(history), folder / "history.csv")
        exact = task.network()
        exact.set_weights(network.get_weights())
        with staged(file, private=False) as scratch:
            write_int8(exact, (batch[:8] for batch, _ in islice(task.batches(trained), TYPICAL_BATCHES)), scratch)
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return file


def fit(task: Task, trained: Material, held_out: Material, folder: Path, steps: int) -> tuple[keras.Model, History]:
    """Train one network from the folder's checkpoint, if it has one. The last step's weights are the result."""
    keras.utils.set_random_seed(0)
    network = task.network()
    networks.start_from(network, networks.imagenet_weights())
    warm_up = steps // 20
    schedule = keras.optimizers.schedules.CosineDecay(0.0, steps - warm_up, 0.01, "rate", PEAK_RATE, warm_up)
    optimiser = keras.optimizers.AdamW(schedule, WEIGHT_DECAY, beta_2=0.99)
    network.compile(optimiser, task.loss, metrics=[networks.accuracy], jit_compile=False)
    scored = list(islice(task.batches(held_out), SCORED_BATCHES))

    def test() -> History:
        loss, accuracy = np.mean([network.test_on_batch(*batch) for batch in scored], 0).tolist()
        return [{"test_loss": loss, "test_accuracy": 100 * accuracy}]

    length = min(steps, ROUND_STEPS)
    folder.mkdir(exist_ok=True)
    return network, run_epochs(
        network,
        folder,
        steps // length,
        length,
        lambda done: task.batches(trained, done * length, int(PLAIN_SHARE * steps)),
        test,
    )

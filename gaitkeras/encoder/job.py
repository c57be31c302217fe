"""One training of an encoder: checked before anything loads, then run or resumed in its own folder."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gaitkeras._support.console import say
from gaitkeras._support.files import digest
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.design import Design
from gaitkeras.encoder.recipe import BATCH_SIZE, SCRATCH_RATE, TUNING_RATE, Recipe, default_steps
from gaitkeras.encoder.stored import CARD_FILE, StoredEncoder
from gaitkeras.errors import GaitError
from gaitkeras.training.onednn import prefer_onednn
from gaitkeras.training.run_folder import claim
from gaitkeras.walks import Walk


@dataclass(frozen=True)
class Job:
    """`content` is a digest of the data."""

    walks: Sequence[Walk]
    content: str
    synthetic: bool
    start: StoredEncoder | None = None
    steps: int | None = None
    lr: float | None = None
    batch_size: int | None = None
    seed: int = 0

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            default_steps(len(self.walks), self.start is not None) if self.steps is None else self.steps,
            self.lr or (TUNING_RATE if self.start else SCRATCH_RATE),
            self.batch_size or BATCH_SIZE,
            self.seed,
            self.start.design if self.start else Design(),
        )

    @property
    def identity(self) -> dict[str, Any]:
        if len({walk.subject for walk in self.walks}) < 2:
            raise GaitError("there are under two people to train on: give walks of more")
        return {
            "protocol": "encoder",
            "data": self.content,
            "splits": digest(list(map(str, self.walks))),
            "fingerprint": self.start.fingerprint if self.start else None,
            **asdict(self.recipe),
        }

    def run(self, folder: Path, store: Callable[[], WalkStore]) -> StoredEncoder:
        with claim(folder, self.identity):
            if (folder / CARD_FILE).exists():
                say(f"{folder} is already trained.")
                return StoredEncoder.load(folder)
            prefer_onednn()
            from gaitkeras.encoder.trainer import train_encoder

            synthetic = self.synthetic or bool(self.start and self.start.training["synthetic"])
            about = {"data": self.content, "synthetic": synthetic}
            return train_encoder(store(), self.walks, folder, self.recipe, about, self.start)

"""One training of an encoder on people: checked before anything loads, then run or resumed in its own folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gaitkeras import __version__
from gaitkeras._support.arguments import learning_rate, random_seed, whole_number
from gaitkeras._support.console import say
from gaitkeras._support.files import digest
from gaitkeras._support.loading import large_imports
from gaitkeras.datasets.data_set import DataSet
from gaitkeras.encoder.architecture import (
    ARCHITECTURES,
    DEFAULT_DESIGN,
    UNNAMED_ARCHITECTURE,
    Design,
    architecture_called,
    architecture_of,
)
from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.encoder.finishing import early_graph, finished
from gaitkeras.encoder.lineage import RELEASED, Lineage
from gaitkeras.encoder.overlap import generation_of
from gaitkeras.encoder.recipe import (
    AUGMENTATION,
    BATCH_SIZE,
    MIN_BATCH_SIZE,
    SCRATCH_RATE,
    TUNING_SLOWER,
    Recipe,
    default_steps,
)
from gaitkeras.encoder.sampler import evenly_by
from gaitkeras.encoder.stored import CARD_FILE, RELEASED_0_3_1, StoredEncoder
from gaitkeras.encoder.strips.architecture import Strips
from gaitkeras.errors import GaitError
from gaitkeras.training.onednn import prefer_onednn
from gaitkeras.training.run_folder import RUN_FILE, RunIdentity, stored_settings, without_defaults
from gaitkeras.walks import Walk


@dataclass(frozen=True)
class Choices:
    """What a user may choose of the recipe. None stands for the default, which depends on the data and the start."""

    steps: int | None = None
    lr: float | None = None
    batch_size: int | None = None
    seed: int = 0
    architecture: str | None = None

    @classmethod
    def checked(
        cls, steps: int | None, lr: float | None, batch_size: int | None, seed: int, architecture: str | None = None
    ) -> Choices:
        return cls(
            None if steps is None else whole_number("steps", steps),
            None if lr is None else learning_rate("lr", lr),
            None if batch_size is None else whole_number("batch_size", batch_size, MIN_BATCH_SIZE),
            random_seed(seed),
            None if architecture is None else architecture_called(architecture).name,
        )


@dataclass(frozen=True)
class Job:
    """Trains on some or all of the data set's `walks`, from `start` or else from scratch with `new_design`."""

    data: DataSet
    walks: Sequence[Walk]
    start: StoredEncoder | None
    choices: Choices
    new_design: Design | None = None
    augmentation: Augmentation | None = None

    def __post_init__(self) -> None:
        if len({walk.subject for walk in self.walks}) < 2:
            raise GaitError("there are under two people to train on: give walks of more")

    @cached_property
    def design(self) -> Design:
        if self.start:
            return self.start.design
        chosen = self.choices.architecture
        return architecture_called(chosen).new_design() if chosen else self.new_design or DEFAULT_DESIGN

    def as_begun_in(self, folder: Path) -> Job:
        """Keep the defaults of the release that began the run in this folder, so that the same command resumes it."""
        begun = stored_settings(folder) if (folder / RUN_FILE).is_file() else {}
        architecture, start = ARCHITECTURES.get(begun.get("architecture", UNNAMED_ARCHITECTURE)), self.start
        if start and begun.get("fingerprint") in RELEASED and start.fingerprint == StoredEncoder.load().fingerprint:
            start = StoredEncoder.load(RELEASED_0_3_1)
        if (
            not isinstance(architecture, Strips)
            or self.choices.architecture
            or not {"design", "augmentation"} <= set(begun)
        ):
            return self
        design, augmentation = architecture.design(begun["design"]), Augmentation(**begun["augmentation"])
        return replace(self, start=start, new_design=design, augmentation=augmentation)

    @property
    def recipe(self) -> Recipe:
        chosen, is_tuning = self.choices, self.start is not None
        usual: dict[str, Any] = {"lr": SCRATCH_RATE, "batch_size": BATCH_SIZE, "augmentation": AUGMENTATION}
        usual |= architecture_of(self.design).defaults
        return Recipe(
            default_steps(len(self.walks), is_tuning) if chosen.steps is None else chosen.steps,
            usual["lr"] / (TUNING_SLOWER if is_tuning else 1) if chosen.lr is None else chosen.lr,
            usual["batch_size"] if chosen.batch_size is None else chosen.batch_size,
            chosen.seed,
            self.design,
            self.augmentation or usual["augmentation"],
        )

    @property
    def identity(self) -> RunIdentity:
        settings = {
            "data": self.data.content,
            "splits": digest(list(map(str, self.walks))),
            "fingerprint": self.start.fingerprint if self.start else None,
            "architecture": self.design.architecture,
            **asdict(self.recipe),
        }
        settings["augmentation"] = without_defaults(asdict(self.recipe.augmentation), {"edges": 0, "tempo": 0})
        return RunIdentity("encoder", settings, {"architecture": UNNAMED_ARCHITECTURE})

    def run(self, folder: Path) -> None:
        """Leave a finished encoder in the folder."""
        with self.identity.claim(folder):
            if (folder / CARD_FILE).exists():
                say(f"{folder} is already trained.")
                StoredEncoder.load(folder)  # This raises an error if it has been damaged since.
            else:
                prefer_onednn()
                self._train(folder)

    def _train(self, folder: Path) -> None:
        with large_imports():
            import keras
            import pandas as pd

        from gaitkeras.encoder.fitting import EncoderFit
        from gaitkeras.encoder.weights import arrays_of, assign
        from gaitkeras.reporting.csv_files import write_csv
        from gaitkeras.training.checkpoint import CHECKPOINT_FILE

        graph = b"" if self.start else early_graph(self.design)
        recipe, start, store = self.recipe, self.start, self.data.store(self.walks)
        generation = generation_of(self.data, self.walks, store)
        lineage = start.lineage.after(generation) if start else Lineage([generation])
        labels = np.unique([walk.subject for walk in self.walks], return_inverse=True)[1]
        conditions = np.array([walk.condition for walk in self.walks])
        fit = EncoderFit(recipe, store, labels, start=start, groupings=[conditions])
        rounds = pd.DataFrame(fit.run(folder))
        # A few people's walks would give worse statistics than those that a pretrained encoder already has.
        if start is None:
            even = evenly_by(conditions)
            assign(fit.network, architecture_of(recipe.design).measure(fit.network, store.subset(even), labels[even]))
        training = {
            "data": self.data.content,
            "synthetic": lineage.synthetic,
            **{name: value for name, value in asdict(recipe).items() if name != "design"},
            "subjects": generation.subjects,
            "walks": len(self.walks),
            "started_from": start.fingerprint if start else None,
            "lineage": lineage.as_stored(),
            "versions": {"gaitkeras": __version__, "keras": keras.__version__, "backend": keras.backend.backend()},
        }
        write_csv(rounds.assign(step=rounds.pop("epoch") * fit.round_steps), folder / "history.csv")
        finished(replace(StoredEncoder.of(recipe.design, arrays_of(fit.network), training), graph=graph), start).save(
            folder
        )
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)

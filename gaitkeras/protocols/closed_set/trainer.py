"""Bringing each fit of a plan to its end: trained, scored, drawn and exported."""

import gc
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaitkeras._support.console import say
from gaitkeras._support.files import PRIVATE_FOLDER, remove_partial, staged
from gaitkeras.evaluation.classification import predictions_table
from gaitkeras.protocols.closed_set.plan import Plan, PlannedFit
from gaitkeras.protocols.closed_set.settings import IDENTITY_DEFAULTS, Settings
from gaitkeras.reporting import plots
from gaitkeras.reporting.csv_files import write_csv
from gaitkeras.serving import fit_folder, saved_model
from gaitkeras.serving.served import Served
from gaitkeras.training.checkpoint import CHECKPOINT_FILE, History
from gaitkeras.training.run_folder import FIT_FILE, without_defaults


@dataclass(frozen=True)
class Trained:
    """`layers` are those to store, and `logits` has a row for each row of the fit's table."""

    layers: list[Any]
    history: History
    logits: np.ndarray
    description: dict[str, Any] = field(default_factory=dict)


class Trainer(ABC):
    """What every family shares. A subclass trains one fit, and this stores, draws and exports it."""

    plan: Plan
    settings: Settings
    precision: str

    @property
    @abstractmethod
    def recipe(self) -> dict[str, Any]:
        """What decides a fit's outcome, besides its split and seed."""

    @abstractmethod
    def train(self, planned: PlannedFit, pending: list[PlannedFit], folder: Path) -> Trained:
        """Train one of the pending fits, from its folder's checkpoint if it has one."""

    def finished(self, folder: Path) -> Any:
        """Open a finished fit's model."""
        return fit_folder.load_classifier(folder)[0]

    def complete(self, run: Path, about: dict[str, Any]) -> None:
        plan, settings = self.plan, self.settings
        pending = [fit for fit in plan.fits if not (run / fit.folder / FIT_FILE).exists()]
        for number, fit in enumerate(plan.fits, 1):
            folder = run / fit.folder
            folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
            remove_partial(folder)
            done = (folder / FIT_FILE).exists()
            say(f"Fit {number} of {len(plan.fits)}, {fit.folder}{': already finished' if done else ''}.")
            if not done:
                self._store(fit, self.train(fit, pending, folder), folder, about)
            (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
            if settings.export and fit.seed == settings.seed and not (folder / "saved_model").exists():
                # It holds no walks, so a copy of it must be readable by a server's user.
                with staged(folder / "saved_model", private=False) as scratch:
                    saved_model.write(Served(self.finished(folder), fit_folder.card_of(folder)), scratch)
            # A fine-tuned backbone and its graphs sit in reference cycles, and are large.
            gc.collect()

    def _store(self, planned: PlannedFit, trained: Trained, folder: Path, about: dict[str, Any]) -> None:
        settings, metadata, history = self.settings, self.plan.metadata, pd.DataFrame(trained.history)
        predictions = predictions_table(planned.table, trained.logits, planned.classes)
        tested = predictions[predictions["set"] != "train"]
        fit_folder.save_weights(folder, trained.layers)
        tables = {"split": planned.table, "history": history, "predictions": tested}
        for name, rows in {**tables, "train_predictions": predictions.drop(tested.index)}.items():
            write_csv(rows.assign(synthetic=metadata.synthetic), folder / f"{name}.csv")
        plots.curves(history, folder, metadata.synthetic)
        if planned.seed == settings.seed:
            plots.confusion(tested, planned.classes, folder, metadata.synthetic)
        source = {"input_kind": metadata.input_kind, "sampling": asdict(metadata.sampling)}
        task = {"seed": planned.seed, "target": planned.target, "classes": planned.classes}
        model = {"model": settings.model, **trained.description, **without_defaults(self.recipe, IDENTITY_DEFAULTS)}
        fit_folder.finish(folder, {**about, **model, **source, "synthetic": metadata.synthetic, **task})

"""A protocol's fits for the walk encoder. Each starts from scratch, as the packaged weights have seen these people."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.classifier import Task, design_fields, train_classifier
from gaitkeras.evaluation.splits import WALK_COLUMNS, walks_of
from gaitkeras.protocols.closed_set.plan import Plan, PlannedFit
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.protocols.closed_set.trainer import Trained, Trainer


class EncoderTrainer(Trainer):
    precision = "float32"

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self.plan, self.settings = plan, settings

    @property
    def recipe(self) -> dict[str, Any]:
        return {
            "data": self.plan.metadata.content,
            "lr": self.settings.lr,
            "epochs": self.settings.epoch_count,
            "batch_size": self.settings.batch_size,
            "precision": self.precision,
            "design": design_fields(),
            "side_task": "subject" if any(fit.target != "subject" for fit in self.plan.fits) else None,
        }

    def train(self, planned: PlannedFit, pending: list[PlannedFit], folder: Path) -> Trained:
        settings, rows = self.settings, planned.table.drop_duplicates(["set", *WALK_COLUMNS])
        walks = sorted(set(walks_of(rows)))
        store = WalkStore.of_records(self.plan.data, self.plan.metadata, walks)
        sets = {name: np.flatnonzero(rows["set"] == name) for name in rows["set"].unique()}
        task = Task(
            walks=store.subset(pd.Index(walks).get_indexer(walks_of(rows))),
            labels=pd.Index(planned.classes).get_indexer(rows["label"]),
            sets=sets,
            subjects=None if planned.target == "subject" else pd.factorize(rows["subject"].iloc[sets["train"]])[0],
            spans_views=rows["view"].nunique() > 1,
        )
        layers, history, logits = train_classifier(
            task, folder, settings.lr, settings.epoch_count, settings.batch_size, planned.seed
        )
        walk_of_row = planned.table.groupby(["set", *WALK_COLUMNS], sort=False).ngroup()
        return Trained(layers, history, logits[walk_of_row], {"augmentation": asdict(task.augmentation)})

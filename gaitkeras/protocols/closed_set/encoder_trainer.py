"""A protocol's fits for the walk encoder. Each starts from scratch: the packaged weights have seen these people."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.augmentation import Augmentation
from gaitkeras.encoder.design import Design
from gaitkeras.encoder.fit import fit
from gaitkeras.encoder.learner import Learner
from gaitkeras.encoder.network import Encoder
from gaitkeras.encoder.readout import readout
from gaitkeras.encoder.sampler import Sampler, balanced, even_windows
from gaitkeras.evaluation.classification import epoch_row
from gaitkeras.evaluation.splits import WALK_COLUMNS, walks_of
from gaitkeras.protocols.closed_set.plan import Plan, PlannedFit
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.protocols.closed_set.trainer import Trained, Trainer
from gaitkeras.training.checkpoint import History

# A few hundred walks at one view need less than the packaged design.
DESIGN = Design(branches=1, stem=24, shape=48, row=160, strip=256, nuisances=1)
# A drawn coat or bag would change a walk's condition, but not who walks.
SUBJECT_AUGMENTATION = Augmentation(builds=1, coat=0.4, bag=0.3, patch=0.3, outline=0.2, shadow=0, outfit=0.7)
OTHER_AUGMENTATION = Augmentation(builds=1, coat=0, bag=0, patch=0, outline=0, shadow=0, mirror=0.5)
CURVE_WINDOWS = 2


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
            "design": asdict(DESIGN),
            **({"side_task": "subject"} if any(fit.target != "subject" for fit in self.plan.fits) else {}),
        }

    def train(self, planned: PlannedFit, pending: list[PlannedFit], folder: Path) -> Trained:
        settings, rows = self.settings, planned.table.drop_duplicates(["set", *WALK_COLUMNS])
        walks = sorted(set(walks_of(rows)))
        store = WalkStore.of_records(self.plan.data, self.plan.metadata, walks)
        store = store.subset(pd.Index(walks).get_indexer(walks_of(rows)))
        labels = pd.Index(planned.classes).get_indexer(rows["label"])
        sets = {name: np.flatnonzero(rows["set"] == name) for name in rows["set"].unique()}
        train = sets.pop("train")
        augmentation = SUBJECT_AUGMENTATION if planned.target == "subject" else OTHER_AUGMENTATION
        # Seen from the opposite side, a silhouette is its own mirror image.
        if rows["view"].nunique() > 1:
            augmentation = replace(augmentation, mirror=0.5)
        chances = balanced(store.lengths[train], labels[train])
        sampler = Sampler(store.subset(train), labels[train], chances, augmentation, settings.batch_size, planned.seed)
        if planned.target != "subject":
            # A few classes are soon learnt by heart. Telling the people apart too keeps the finer shape in the vector.
            sampler = replace(sampler, side_labels=pd.factorize(rows["subject"].iloc[train])[0])
        learner = Learner(Encoder(DESIGN, planned.seed), sampler.classes, planned.seed, measured=False)

        def test() -> History:
            """A glance for the curves: the results read whole walks."""
            logits = {
                name: learner.logits(np.stack([even_windows(store[at], CURVE_WINDOWS) for at in chosen]))
                for name, chosen in sets.items()
            }
            return [epoch_row(name, logits[name], labels[chosen]) for name, chosen in sets.items()]

        steps = math.ceil(len(train) / settings.batch_size)
        history = fit(learner, sampler, folder, settings.lr, settings.epoch_count, steps, test)
        head, logits = readout(learner.encoder, sampler, store.subset(np.arange(len(train), len(store))))
        of_walk = planned.table.groupby(["set", *WALK_COLUMNS], sort=False).ngroup()
        return Trained([learner.encoder, head], history, logits[of_walk], {"augmentation": asdict(augmentation)})

"""From labelled walks to a finished encoder's folder."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd

from gaitkeras import __version__
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.fit import fit
from gaitkeras.encoder.learner import Learner
from gaitkeras.encoder.network import Encoder
from gaitkeras.encoder.recipe import Recipe
from gaitkeras.encoder.sampler import Sampler, balanced
from gaitkeras.encoder.statistics import measure
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.reporting.csv_files import write_csv
from gaitkeras.training.checkpoint import CHECKPOINT_FILE
from gaitkeras.walks import Walk


def train_encoder(
    store: WalkStore,
    walks: Sequence[Walk],
    folder: Path,
    recipe: Recipe,
    about: dict[str, Any],
    start: StoredEncoder | None = None,
) -> StoredEncoder:
    """Train or resume in a folder that the caller has claimed."""
    subjects, labels = np.unique([walk.subject for walk in walks], return_inverse=True)
    chances = balanced(store.lengths, labels, np.array([walk.condition for walk in walks]))
    heading = start.weights["heading"] if start else None
    sampler = Sampler(store, labels, chances, recipe.augmentation, recipe.batch_size, recipe.seed, heading)
    encoder = Encoder(recipe.design, recipe.seed).assign(start.weights if start else {})
    learner = Learner(encoder, sampler.classes, recipe.seed, measured=start is not None)
    history = fit(learner, sampler, folder, recipe.lr, *recipe.rounds)
    # A few people's walks would give worse statistics than those that a pretrained encoder has.
    if start is None:
        encoder.assign(measure(encoder.strips_of, store, labels, recipe.design.nuisances))
    training = {
        **about,
        **{name: value for name, value in asdict(recipe).items() if name != "design"},
        "subjects": subjects.tolist(),
        "walks": len(walks),
        "started_from": start.fingerprint if start else None,
        "inherited_people": start.people if start else 0,
        "versions": {"gaitkeras": __version__, "keras": keras.__version__, "backend": keras.backend.backend()},
    }
    rounds = pd.DataFrame(history)
    write_csv(rounds.assign(step=rounds.pop("epoch") * recipe.rounds[1]), folder / "history.csv")
    stored = StoredEncoder.of(recipe.design, encoder.arrays(), training)
    stored.save(folder)
    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return stored

"""A fit's state after an epoch, in one file that is whole or absent."""

import json
import time
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

from gaitkeras._support.console import say
from gaitkeras._support.files import staged

CHECKPOINT_FILE = "checkpoint.npz"
History = list[dict[str, Any]]
# Saving may take at most one part in this many of a fit's time.
WORK_PER_SAVE = 30


class Checkpoint:
    def __init__(self, path: Path, model: keras.Model) -> None:
        self.path = path
        self.variables = [*model.trainable_variables, *model.optimizer.variables]
        self._due = 0.0

    def restore(self) -> History:
        """Load the weights and the optimiser's state, and return the epochs that led to them."""
        if not self.path.exists():
            return []
        try:
            with self.path.open("rb") as stream, np.load(stream) as stored:
                values = [stored[f"arr_{index}"] for index in range(len(self.variables))]
                history: History = json.loads(stored["history"].item())
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError):
            say(f"{self.path} is damaged, so this fit starts again.")
            return []
        for variable, value in zip(self.variables, values, strict=True):
            variable.assign(value)
        return history

    def save_if_due(self, history: History) -> None:
        started = time.monotonic()
        if started >= self._due:
            with staged(self.path) as scratch:
                np.savez(scratch, *(variable.numpy() for variable in self.variables), history=json.dumps(history))
            self._due = started + WORK_PER_SAVE * (time.monotonic() - started)

"""A trained encoder's folder, which opens without Keras."""

import zipfile
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gaitkeras._support.files import digest, read_versioned, staged, write_versioned
from gaitkeras.encoder.design import Design
from gaitkeras.errors import GaitError

ENCODER_FORMAT = 1
# Written last: a folder that has it is finished.
CARD_FILE = "encoder.json"
WEIGHTS_FILE = "weights.npz"
PACKAGED = Path(__file__).parent / "packaged"
MEND = "get the model again, or delete it and train it again"


@dataclass(frozen=True)
class StoredEncoder:
    """`training` says how it was made: among other things its `subjects`, and whether they were `synthetic`."""

    design: Design
    weights: dict[str, np.ndarray]
    training: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        return digest(*(part for name in sorted(self.weights) for part in (name, self.weights[name].tobytes())))

    @property
    def people(self) -> int:
        """How many it has trained on, with those of the encoder that it started from."""
        return int(len(self.training["subjects"]) + self.training.get("inherited_people", 0))

    @classmethod
    def of(cls, design: Design, weights: dict[str, np.ndarray], training: dict[str, Any]) -> "StoredEncoder":
        return cls(design, {name: values.astype(np.float16) for name, values in weights.items()}, training)

    def save(self, folder: Path) -> None:
        with staged(folder / WEIGHTS_FILE) as scratch:
            np.savez(scratch, allow_pickle=False, **self.weights)
        card = {"fingerprint": self.fingerprint, "design": asdict(self.design), "training": self.training}
        write_versioned(folder / CARD_FILE, ENCODER_FORMAT, card)

    @classmethod
    def load(cls, model: Path | str | None = None) -> "StoredEncoder":
        """Open a folder that training wrote. None and "packaged" stand for the packaged encoder."""
        folder = PACKAGED if model in (None, "packaged") else Path(str(model))
        if not (folder / CARD_FILE).is_file():
            raise GaitError(f"{folder} is not a trained encoder: give a folder that holds {CARD_FILE}")
        card = read_versioned(folder / CARD_FILE, ENCODER_FORMAT, MEND, dict)
        try:
            with (folder / WEIGHTS_FILE).open("rb") as stream, np.load(stream) as arrays:
                stored = cls(Design(**card["design"]), dict(arrays), card["training"])
            if stored.fingerprint != card["fingerprint"] or not {"subjects", "data", "synthetic"} <= {*stored.training}:
                raise ValueError
        except (FileNotFoundError, zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
            raise GaitError(f"the encoder in {folder} is damaged: {MEND}") from error
        return stored

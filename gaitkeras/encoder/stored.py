"""A trained encoder's folder, which opens without Keras."""

import zipfile
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gaitkeras._support.files import digest, read_versioned, staged, write_versioned
from gaitkeras.encoder.architecture import ARCHITECTURES, UNNAMED_ARCHITECTURE, Architecture, Design, architecture_of
from gaitkeras.encoder.lineage import Lineage
from gaitkeras.errors import GaitError
from gaitkeras.training.arguments import not_empty

ENCODER_FORMAT = 1
# The card is written last, so a folder that has it is finished.
CARD_FILE = "encoder.json"
WEIGHTS_FILE = "weights.npz"
PACKAGED = Path(__file__).parent / "packaged"
MEND = "get the model again, or delete it and train it again"


@dataclass(frozen=True)
class StoredEncoder:
    """A design and its weights. `training` is the part of the card that says how the encoder was made."""

    design: Design
    weights: dict[str, np.ndarray]
    training: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        return digest(*(part for name in sorted(self.weights) for part in (name, self.weights[name].tobytes())))

    @property
    def architecture(self) -> Architecture:
        return architecture_of(self.design)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage.read(self.fingerprint, self.training)

    @property
    def people(self) -> int:
        """The number of people that it and its ancestors trained on."""
        return int(len(self.training["subjects"]) + self.training.get("inherited_people", 0))

    @classmethod
    def of(cls, design: Design, weights: dict[str, np.ndarray], training: dict[str, Any]) -> "StoredEncoder":
        """Round the weights to float16, as they are stored."""
        return cls(design, {name: values.astype(np.float16) for name, values in weights.items()}, training)

    def save(self, folder: Path) -> None:
        with staged(folder / WEIGHTS_FILE) as scratch:
            np.savez(scratch, allow_pickle=False, **self.weights)
        card = {
            "fingerprint": self.fingerprint,
            "architecture": self.design.architecture,
            "design": asdict(self.design),
            "training": self.training,
        }
        write_versioned(folder / CARD_FILE, ENCODER_FORMAT, card, private=True)

    @classmethod
    def load(cls, model: Path | str | None = None) -> "StoredEncoder":
        """Open a folder that training wrote. None and "packaged" stand for the packaged encoder."""
        not_empty(model=model)
        folder = PACKAGED if model in (None, "packaged") else Path(str(model))
        if not (folder / CARD_FILE).is_file():
            raise GaitError(f"{folder} is not a trained encoder: give a folder that holds {CARD_FILE}")
        card = read_versioned(folder / CARD_FILE, ENCODER_FORMAT, MEND, dict)
        name = str(card.get("architecture", UNNAMED_ARCHITECTURE))
        if name not in ARCHITECTURES:
            raise GaitError(
                f"the encoder in {folder} has the architecture {name!r}, which is not registered: "
                "upgrade gaitkeras, or import the module that registers it"
            )
        try:
            with (folder / WEIGHTS_FILE).open("rb") as stream, np.load(stream) as arrays:
                stored = cls(ARCHITECTURES[name].design(card["design"]), dict(arrays), card["training"])
            is_described = {"subjects", "data", "synthetic"} <= {*stored.training} and stored.lineage.generations
            if stored.fingerprint != card["fingerprint"] or not is_described:
                raise ValueError
        except (FileNotFoundError, zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
            raise GaitError(f"the encoder in {folder} is damaged: {MEND}") from error
        return stored

"""Everything that a run can be told."""

from dataclasses import dataclass
from pathlib import Path

from gaitkeras.errors import GaitError
from gaitkeras.vit.presets import ENCODER, MODELS
from gaitkeras.walks import FRAME_SIZE

PRECISIONS = ("auto", "float32", "int8", "mixed_float16", "mixed_bfloat16")
FROZEN_EPOCHS, FINETUNE_EPOCHS, ENCODER_EPOCHS = 200, 10, 30
# Adam moves every weight by about its rate each step, so the more blocks train, the lower the rate must be.
ONE_BLOCK_RATE = 3e-4


@dataclass(frozen=True)
class Settings:
    """The command-line options, under the same names. None stands for the default."""

    data: Path | str | None = None
    out: Path | str | None = None
    model: str = "vit-b16"
    weights: str | None = None
    lr: float = 1e-3
    epochs: int | None = None
    batch_size: int = 16
    finetune: int | str = 0
    backbone_lr: float | None = None
    precision: str = "auto"
    seed: int = 0
    seeds: int = 1
    export: bool = True
    tensorboard: bool = False
    resolution: int | None = None

    def __post_init__(self) -> None:
        valid = {
            "model": self.model in MODELS,
            "precision": self.precision in PRECISIONS,
            "finetune": self.finetune == "all" if isinstance(self.finetune, str) else self.finetune >= 0,
            "lr": self.lr > 0,
            "epochs": self.epochs is None or self.epochs > 0,
            "batch_size": self.batch_size > 0,
            "resolution": self.resolution is None or 0 < self.resolution <= FRAME_SIZE,
        }
        for name, is_valid in valid.items():
            if not is_valid:
                raise GaitError(f"{name} cannot be {getattr(self, name)!r}: an experiment's --help lists its values")
        if self.resolution and self.finetune != "all":
            raise GaitError("--resolution changes what every block sees: add --finetune all")
        if self.model == ENCODER and (self.weights or self.finetune or self.precision not in ("auto", "float32")):
            raise GaitError(
                "the encoder trains from scratch in float32: leave out --weights, --finetune and --precision"
            )
        if self.model == ENCODER and (self.tensorboard or self.batch_size < 2):
            raise GaitError("the encoder needs a --batch-size of 2 or more, and logs to history.csv, not --tensorboard")

    @property
    def epoch_count(self) -> int:
        if self.model == ENCODER:
            return self.epochs or ENCODER_EPOCHS
        return self.epochs or (FINETUNE_EPOCHS if self.finetune else FROZEN_EPOCHS)

    @property
    def training(self) -> str:
        """What trains, as results name it."""
        if self.model == ENCODER:
            return "from scratch"
        if isinstance(self.finetune, str):
            return "all fine-tuned" + f" at {self.resolution} pixels" * bool(self.resolution)
        return f"last {self.finetune} fine-tuned" if self.finetune else "frozen"

    def backbone_rate(self, blocks: int) -> float:
        """The peak rate of the fine-tuned blocks, in a backbone that has `blocks`."""
        trained = blocks if isinstance(self.finetune, str) else self.finetune
        return (self.backbone_lr or min(self.lr, ONE_BLOCK_RATE / trained)) if trained else 0.0

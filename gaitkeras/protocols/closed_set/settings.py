"""Everything that a run can be told."""

from dataclasses import dataclass, replace
from pathlib import Path

from gaitkeras._support.arguments import learning_rate, not_empty, one_of, random_seed, whole_number
from gaitkeras.errors import GaitError
from gaitkeras.protocols.closed_set.families import FINETUNE_EPOCHS, MODELS, Family
from gaitkeras.vit.presets import PRECISIONS
from gaitkeras.walks import FRAME_SIZE, InputKind

# The default rate when one block is fine-tuned. It is divided by the number of blocks, because Adam moves every weight
# by about its rate in each step.
ONE_BLOCK_RATE = 3e-4
# By default, a ViT whose every weight is fine-tuned on silhouettes reads this many rows and columns of patches.
SILHOUETTE_GRID = (4, 2)
# It trains for this many epochs.
SILHOUETTE_EPOCHS = 4
# Its blocks have this peak rate. docs/experiments.md has the trials behind these three.
SILHOUETTE_RATE = 6e-5
# The settings that a run's identity holds only when they differ from these values, which earlier runs all had.
IDENTITY_DEFAULTS = {"resolution": None, "width": None, "silhouette_recipe": False, "side_task": None}


@dataclass(frozen=True)
class Settings:
    """The settings of a protocol's run. They are the experiments' command-line options, under the same names.

    Args:
        data: A converted data set. None stands for a few synthetic walkers.
        out: The folder of results. None stands for one under `runs` that is named after the settings.
        model: "vit-b16", "vit-l32" or "encoder".
        weights: A keras-hub preset, an `hf://` name or a local folder. None stands for the model's ImageNet weights.
        lr: The learning rate of the head, or the peak rate of the encoder.
        epochs: None stands for 200, or up to 10 when fine-tuning, or 30 for the encoder.
        batch_size: The frames in a step, or the walks for the encoder.
        finetune: How many of the last blocks train with the head, or "all" for every weight.
        backbone_lr: The peak rate of the fine-tuned blocks. None chooses it by their number.
        precision: "auto", "float32", "int8", "mixed_float16" or "mixed_bfloat16".
        seed: Decides the split, the first weights and the batches.
        seeds: How many seeds in a row to repeat the run with.
        export: Whether each fit of the first seed gets a SavedModel.
        tensorboard: Whether each fit's folder gets TensorBoard logs.
        resolution: With `finetune="all"`, the side in pixels to which the model shrinks each frame.
        width: With `finetune="all"`, how many of the shrunken frame's middle columns the model reads. On silhouettes,
            leaving out both this and `resolution` brings defaults of their own for them, `epochs` and `backbone_lr`.

    Raises:
        GaitError: If a value is out of range, or does not suit the model.

    Example:
        >>> gaitkeras.Settings(data="data", finetune=2).epoch_count
        10
    """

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
    width: int | None = None

    def __post_init__(self) -> None:
        not_empty(data=self.data, out=self.out, weights=self.weights)
        one_of("model", self.model, tuple(MODELS))
        one_of("precision", self.precision, PRECISIONS)
        for name, value in self._numbers().items():
            object.__setattr__(self, name, value)
        for name in ("export", "tensorboard"):
            if getattr(self, name) not in (True, False):
                raise GaitError(f"{name} cannot be {getattr(self, name)!r}: give True or False")
        if self.resolution is not None and self.resolution > FRAME_SIZE:
            raise GaitError(f"resolution cannot be {self.resolution}: give at most a frame's {FRAME_SIZE} pixels")
        if self.width is not None and self.width > (side := self.resolution or FRAME_SIZE):
            raise GaitError(f"width cannot be {self.width}: give at most the resolution's {side} pixels")
        for name in ("resolution", "width"):
            if getattr(self, name) is not None and self.finetune != "all":
                raise GaitError(f"--{name} changes what every block sees: add --finetune all")
        family = self.family
        if not family.pretrained and (self.weights or self.finetune or self.precision not in ("auto", "float32")):
            raise GaitError(
                f"{family.title} trains from scratch in float32: leave out --weights, --finetune and --precision"
            )
        if self.tensorboard and not family.tensorboard:
            raise GaitError(f"{family.title} logs to history.csv only: leave out --tensorboard")

    def _numbers(self) -> dict[str, object]:
        """Return the numbers as Python's own types, which JSON can store."""
        if isinstance(self.finetune, str) and self.finetune != "all":
            raise GaitError(f"finetune cannot be {self.finetune!r}: give a number of blocks, or 'all'")
        return {
            "lr": learning_rate("lr", self.lr),
            "backbone_lr": None if self.backbone_lr is None else learning_rate("backbone_lr", self.backbone_lr),
            "epochs": None if self.epochs is None else whole_number("epochs", self.epochs),
            "batch_size": whole_number("batch_size", self.batch_size, self.family.min_batch_size),
            "finetune": "all" if self.finetune == "all" else whole_number("finetune", self.finetune, 0),
            "seed": random_seed(self.seed),
            "seeds": whole_number("seeds", self.seeds),
            "resolution": None if self.resolution is None else whole_number("resolution", self.resolution),
            "width": None if self.width is None else whole_number("width", self.width),
        }

    def takes_recipe(self, kind: InputKind) -> bool:
        """Tell whether the defaults for fine-tuning on silhouettes apply."""
        return (kind, self.finetune, self.resolution, self.width) == ("silhouette", "all", None, None)

    def with_recipe(self, patch: int) -> Settings:
        """Return these settings with those defaults, for a ViT whose patches have this side."""
        resolution, width = (min(patch * patches, FRAME_SIZE) for patches in SILHOUETTE_GRID)
        epochs, rate = self.epochs or SILHOUETTE_EPOCHS, self.backbone_lr or min(self.lr, SILHOUETTE_RATE)
        return replace(self, resolution=resolution, width=width, epochs=epochs, backbone_lr=rate)

    @property
    def cropped_width(self) -> int | None:
        """The columns that the model reads, or None if it reads them all."""
        return None if self.width == (self.resolution or FRAME_SIZE) else self.width

    @property
    def family(self) -> Family:
        return MODELS[self.model]

    @property
    def epoch_count(self) -> int:
        if self.epochs is not None:
            return self.epochs
        return FINETUNE_EPOCHS if self.finetune else self.family.epochs

    @property
    def training(self) -> str:
        """What trains, in the words of the results."""
        if not self.family.pretrained:
            return "from scratch"
        if isinstance(self.finetune, str):
            if self.cropped_width:
                return f"all fine-tuned at {self.resolution or FRAME_SIZE}×{self.width} pixels"
            return "all fine-tuned" + f" at {self.resolution} pixels" * bool(self.resolution)
        return f"last {self.finetune} fine-tuned" if self.finetune else "frozen"

    def backbone_rate(self, blocks: int) -> float:
        """Return the peak rate of the fine-tuned blocks, in a backbone that has this many."""
        trained = blocks if isinstance(self.finetune, str) else self.finetune
        if not trained:
            return 0.0
        return min(self.lr, ONE_BLOCK_RATE / trained) if self.backbone_lr is None else self.backbone_lr

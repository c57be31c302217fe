"""The kinds of model that a protocol can train, and how they differ outside their trainers."""

from dataclasses import dataclass

from gaitkeras.vit.presets import BACKBONES

# This is what --model calls the walk encoder.
ENCODER = "encoder"
# The default number of epochs for a head on a frozen ViT, as in the paper.
FROZEN_EPOCHS = 200
# The default number of epochs when a ViT is fine-tuned.
FINETUNE_EPOCHS = 10
# The default number of epochs for the walk encoder.
ENCODER_EPOCHS = 30


@dataclass(frozen=True)
class Family:
    """Models that one trainer serves.

    Attributes:
        title: What messages call such a model.
        epochs: The default number of epochs, unless it is fine-tuned.
        pretrained: Whether it starts from pretrained weights. If not, it trains from scratch in float32.
        reads_walks: Whether it answers once for a walk's silhouettes, instead of once for each sampled frame.
        in_paper: Whether the paper has figures for it. If not, it is set beside the paper's best model.
        tensorboard: Whether it can write TensorBoard logs.
        min_batch_size: The smallest batch on which it can train.
    """

    title: str
    epochs: int
    pretrained: bool
    reads_walks: bool
    in_paper: bool
    tensorboard: bool
    min_batch_size: int


VIT = Family(
    "a ViT", FROZEN_EPOCHS, pretrained=True, reads_walks=False, in_paper=True, tensorboard=True, min_batch_size=1
)
WALK_ENCODER = Family(
    "the encoder",
    ENCODER_EPOCHS,
    pretrained=False,
    reads_walks=True,
    in_paper=False,
    tensorboard=False,
    min_batch_size=2,
)
# Every name that --model takes, with its family.
MODELS = {**dict.fromkeys(BACKBONES, VIT), ENCODER: WALK_ENCODER}

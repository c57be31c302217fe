"""The paper's classifier: a ViT's class token, then one dense layer."""

import keras
from keras_hub.models import ViTBackbone

from gaitkeras.vit.backbone import copied_stages, stages_of


def stages_for(
    backbone: ViTBackbone, finetune: int | str, precision: str, height: int | None, width: int | None
) -> list[keras.layers.Layer]:
    """Frozen fits share the backbone's own blocks. A fit that changes any block gets copies."""
    return copied_stages(backbone, precision, height, width) if finetune else stages_of(backbone)


def classifier_layers(stages: list[keras.layers.Layer], classes: int, seed: int) -> list[keras.layers.Layer]:
    """List the layers from a frame to its logits. The loss and the SavedModel apply the softmax."""
    initializer = keras.initializers.GlorotUniform(seed)
    head = keras.layers.Dense(classes, kernel_initializer=initializer, dtype="float32", name="head")
    head.build((None, stages[-1].block.hidden_dim))
    return [*stages, head]


def trained_part(layers: list[keras.layers.Layer], finetune: int | str) -> list[keras.layers.Layer]:
    """Return the head and the last `finetune` blocks; for "all", the embedding too."""
    return layers if isinstance(finetune, str) else layers[-1 - finetune :]

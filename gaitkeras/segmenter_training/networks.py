"""The mask network and the proposal network: an ImageNet ResNet-18 up to its third stage, and a thin decoder each."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from huggingface_hub import hf_hub_download
from keras import layers, ops
from safetensors.numpy import load_file

from gaitkeras.errors import WeightsUnavailable, first_line

BACKBONE = "timm/resnet18.a1_in1k"
STAGE_WIDTHS = (64, 128, 256)
# ImageNet's pixels have about this mean and spread in every channel.
PIXEL_MEAN, PIXEL_SPREAD = 114.0, 57.5


class Enlarged(layers.Layer):
    """Bilinear upsampling. Keras's own needs the size in advance, and frames come in every size."""

    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor

    def call(self, x: Any) -> Any:
        return ops.cast(tf.image.resize(x, tf.shape(x)[1:3] * self.factor), self.compute_dtype)


def mask_network() -> keras.Model:
    """A BGR crop to three maps of logits at half its size.

    They are the central person's visible mask, their whole mask, and a map whose mean says whether anybody is there.
    """
    pixels = keras.Input((None, None, 3), name="pixels")
    halves, quarters, eighths, sixteenths = _backbone(pixels)
    x = _conv(sixteenths, 64, 1, "top")
    for skip, width, side in ((eighths, 48, 3), (quarters, 32, 3), (halves, 16, 1)):
        x = _conv(_merged(x, skip, f"skip{width}"), width, side, f"decoder{width}")
    masks = layers.Conv2D(2, 3, padding="same", name="masks")(x)
    presence = layers.Conv2D(1, 1, name="presence")(_conv(sixteenths, 64, 1, "judge"))
    return keras.Model(pixels, layers.Concatenate()([masks, Enlarged(8)(presence)]))


def proposal_network() -> keras.Model:
    """A BGR frame to four values for each cell: a person's logit, their offset in x and y, and their height."""
    pixels = keras.Input((None, None, 3), name="pixels")
    *_, eighths, sixteenths = _backbone(pixels)
    x = _conv(_merged(_conv(sixteenths, 64, 1, "top"), eighths, "skip"), 64, 3, "decoder")
    start = keras.initializers.RandomNormal(stddev=0.01)
    few_people = keras.initializers.Constant([-3, 0, 0, 0])
    return keras.Model(
        pixels, layers.Conv2D(4, 1, kernel_initializer=start, bias_initializer=few_people, name="cells")(x)
    )


def mask_loss(targets: Any, outputs: Any) -> Any:
    """Cross-entropy and soft IoU for both masks, and cross-entropy for whether anybody is there."""
    masks, presence = ops.split(ops.cast(outputs, "float32"), [2], -1)
    entropy = ops.mean(ops.binary_crossentropy(targets, masks, from_logits=True), (1, 2))
    chances = ops.sigmoid(masks)
    shared = ops.sum(ops.minimum(chances, targets), (1, 2))
    overlap = (shared + 1) / (ops.sum(ops.maximum(chances, targets), (1, 2)) + 1)
    is_present = ops.cast(ops.max(targets, (1, 2, 3)) > 0, "float32")
    by_mask = 3 * entropy + (1 - overlap) * is_present[:, None]
    judged = ops.binary_crossentropy(is_present, ops.mean(presence, (1, 2, 3)), from_logits=True)
    return ops.mean(by_mask[:, 0] + 0.5 * by_mask[:, 1] + 0.2 * judged)


def proposal_loss(targets: Any, outputs: Any) -> Any:
    """Focal loss on the heat, and the absolute error of the box wherever there is heat."""
    cells = ops.cast(outputs, "float32")
    heat, weights = targets[..., 0], targets[..., 4]
    entropy = ops.binary_crossentropy(heat, cells[..., 0], from_logits=True)
    focal = entropy * ops.square(ops.sigmoid(cells[..., 0]) - heat) * weights
    near = heat * ops.cast(heat > 0.2, "float32")
    misplacement = ops.sum(ops.abs(cells[..., 1:4] - targets[..., 1:4]) * np.array([3, 2, 1], np.float32), -1) * near
    return (4 * ops.sum(focal) + ops.sum(misplacement)) / (ops.sum(near) + 1)


def accuracy(targets: Any, outputs: Any) -> Any:
    """The IoU of either network's first map: the visible mask, or the cells whose heat is over a half."""
    true, found = targets[..., 0] > 0.5, outputs[..., 0] > 0
    shared, either = (ops.sum(ops.cast(cells, "float32")) for cells in (true & found, true | found))
    return shared / (either + 1e-6)


def imagenet_weights() -> Mapping[str, np.ndarray]:
    try:
        return load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    except Exception as error:  # The hub fails with many types of its own.
        raise WeightsUnavailable(f"cannot download {BACKBONE} ({first_line(error)}): check the network") from error


def start_from(network: keras.Model, weights: Mapping[str, np.ndarray]) -> None:
    """Give the backbone's layers the weights that have their names."""
    for layer in network.layers:
        if (kernel := weights.get(f"{layer.name}.weight")) is None:
            continue
        if isinstance(layer, layers.BatchNormalization):
            others = ("bias", "running_mean", "running_var")
            layer.set_weights([kernel, *(weights[f"{layer.name}.{part}"] for part in others)])
        else:
            # The first convolution learnt from RGB.
            layer.set_weights([(kernel[:, ::-1] if layer.name == "conv1" else kernel).transpose(2, 3, 1, 0)])


def _conv(x: Any, width: int, side: int, name: str, norm: str = "", stride: int = 1, relu: bool = True) -> Any:
    # Keras pads a strided convolution on one side, and the ImageNet weights expect both.
    padded = layers.ZeroPadding2D(side // 2)(x) if stride > 1 and side > 1 else x
    x = layers.Conv2D(width, side, stride, "same" if stride == 1 else "valid", use_bias=False, name=name)(padded)
    x = layers.BatchNormalization(momentum=0.97, epsilon=1e-5, name=norm or f"{name}_norm")(x)
    return layers.ReLU()(x) if relu else x


def _merged(coarse: Any, fine: Any, name: str) -> Any:
    return Enlarged(2)(coarse) + _conv(fine, coarse.shape[-1], 1, name)


def _backbone(pixels: Any) -> list[Any]:
    """Return the features at strides 2, 4, 8 and 16."""
    x = _conv(layers.Rescaling(1 / PIXEL_SPREAD, -PIXEL_MEAN / PIXEL_SPREAD)(pixels), 64, 7, "conv1", "bn1", 2)
    features = [x]
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    for stage, width in enumerate(STAGE_WIDTHS, 1):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            stride, shortcut = width // x.shape[-1], x
            if stride > 1:
                shortcut = _conv(x, width, 1, f"{block}.downsample.0", f"{block}.downsample.1", stride, relu=False)
            x = _conv(x, width, 3, f"{block}.conv1", f"{block}.bn1", stride)
            x = layers.ReLU()(shortcut + _conv(x, width, 3, f"{block}.conv2", f"{block}.bn2", relu=False))
        features.append(x)
    return features

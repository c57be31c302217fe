"""Decoding images into the ViT's frames. Training and the SavedModel share this, so both see the same pixels."""

from typing import Any

import tensorflow as tf

from gaitkeras.walks import FRAME_SIZE


def fit_frames(frames: Any) -> Any:
    """Resize uint8 frames bilinearly to 256×256; frames of that size come back unchanged."""
    return tf.cast(tf.round(tf.image.resize(frames, (FRAME_SIZE, FRAME_SIZE))), tf.uint8)


def decode_frame(encoded: Any) -> Any:
    return fit_frames(tf.io.decode_image(encoded, channels=3, expand_animations=False))


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def decode_frames(encoded: Any) -> Any:
    return tf.map_fn(decode_frame, encoded, fn_output_signature=tf.TensorSpec((FRAME_SIZE, FRAME_SIZE, 3), tf.uint8))

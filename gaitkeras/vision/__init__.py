"""Frames to silhouettes and sampled frames, in OpenCV and numpy: nothing here loads TensorFlow."""

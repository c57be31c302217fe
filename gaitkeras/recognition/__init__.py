"""Enrolling people and naming walks. Nothing here loads TensorFlow."""

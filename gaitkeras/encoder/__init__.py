"""The walk encoder: its architectures, training and storage. Embedding loads neither TensorFlow nor Keras."""

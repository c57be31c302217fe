"""The walk encoder: its design, network, training and storage. Nothing here imports TensorFlow itself."""

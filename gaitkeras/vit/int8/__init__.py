"""A ViT's frozen blocks as ONNX Runtime graphs."""

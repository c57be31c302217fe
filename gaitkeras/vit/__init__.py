"""The paper's Vision Transformers."""

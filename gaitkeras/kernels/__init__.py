"""Fast ways to run the frozen part of a ViT."""

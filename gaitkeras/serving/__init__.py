"""Trained models in files that run without gaitkeras, and predictions from them."""

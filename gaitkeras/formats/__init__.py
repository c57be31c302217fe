"""Models in files that run without gaitkeras."""

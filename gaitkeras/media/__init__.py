"""Paths to frames with their times."""

"""Splits and metrics, as pure functions over tables."""

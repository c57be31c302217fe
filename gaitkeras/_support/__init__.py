"""Plumbing that every package shares. Nothing here knows about gait."""

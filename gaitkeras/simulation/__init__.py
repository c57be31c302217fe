"""Simulated walking people, from which an encoder can learn without any real person's walk."""

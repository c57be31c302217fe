"""Timings, each beside a plain baseline from the same run."""

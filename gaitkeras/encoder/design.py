"""Only `tests/support.py` still imports this name from here."""

from gaitkeras.encoder.strips.design import StripDesign as Design

__all__ = ["Design"]

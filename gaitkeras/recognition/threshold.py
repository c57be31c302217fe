"""The share of strangers that may be named, from which an encoder's calibration gives each walk's threshold."""

from gaitkeras.errors import GaitError

# The share of strangers that may be named, unless the user chooses another.
FALSE_ACCEPT_RATE = 0.01


def checked_rate(false_accept_rate: float) -> float:
    if not 0 < false_accept_rate < 1:
        raise GaitError(f"a false-accept rate cannot be {false_accept_rate}: give a share, such as 0.01 for 1%")
    return false_accept_rate

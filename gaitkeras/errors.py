"""The exceptions that users see."""

from collections.abc import Iterable
from importlib.util import find_spec


class GaitError(Exception):
    """A fault in the input or the set-up. Its message is one line: the cause, then the mend."""

    @classmethod
    def of(cls, faults: Iterable[object]) -> "GaitError":
        """Gather the faults of several inputs, a line each."""
        return cls("\nerror: ".join(map(str, faults)))


class WeightsUnavailable(GaitError):
    """A backbone's pretrained weights could not be had."""


class Refused(GaitError):
    """Input that is past a limit, so that another copy of it would not help."""

    def __str__(self) -> str:
        return f"refused: {super().__str__()}"


def needs_extra(feature: str, module: str, extra: str) -> None:
    if not find_spec(module):
        raise GaitError(f"{feature} needs a package that is absent: install gaitkeras with its [{extra}] extra")


def first_line(error: BaseException) -> str:
    """Shorten a library's error so that it fits inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].split(". ")[0][:160].rstrip(". ") if lines else type(error).__name__

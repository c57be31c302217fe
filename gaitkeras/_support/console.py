"""What commands say while they work. It goes to stderr: stdout is for results."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Any] | None, label: str, total: int | None, unit: str, done: int = 0) -> tqdm:
    """Show a bar with the time left: live on a terminal, twice a minute in a log."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        items, label, total, unit=unit, initial=done, mininterval=interval, maxinterval=interval, delay=interval
    )

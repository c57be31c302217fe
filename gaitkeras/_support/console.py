"""Notes and progress bars. They go to stderr, because stdout is for results, and follow the `gaitkeras` logger."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from gaitkeras.errors import printable, worded

# The seconds between two drawings of a bar on a terminal.
TERMINAL_INTERVAL = 0.2
# The seconds between two drawings of a bar in a log file.
LOG_INTERVAL = 30


class _Notes(logging.Handler):
    """Writes notes above any progress bar, unless the program's own logging already shows them on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        others = [*logger.handlers, *(logging.root.handlers if logger.propagate else [])]
        heeding = [handler for handler in others if handler.level <= record.levelno]
        if not any(getattr(handler, "stream", None) is sys.stderr for handler in heeding):
            tqdm.write(self.format(record), file=sys.stderr)


logger = logging.getLogger("gaitkeras")
logger.addHandler(_Notes())
if logger.level == logging.NOTSET:
    logger.setLevel(logging.INFO)


def say(message: str) -> None:
    """Log a note of one line."""
    logger.info(worded(message))


def progress(items: Iterable[Any] | None, label: str, total: int | None, unit: str, done: int = 0) -> tqdm:
    """Show a bar with the time left, unless notes are silenced."""
    interval = TERMINAL_INTERVAL if sys.stderr.isatty() else LOG_INTERVAL
    return tqdm(
        items,
        printable(label),
        total,
        unit=unit,
        initial=done,
        mininterval=interval,
        maxinterval=interval,
        delay=interval,
        disable=not logger.isEnabledFor(logging.INFO),
    )

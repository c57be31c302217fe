"""Paths that TensorFlow takes literally. It reads `runs [old]` as a pattern, and then finds no file there."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The characters of a pattern, and those with which Python stands in for bytes that are not UTF-8.
_MISREAD = re.compile("[*?\\[\\]\\\\\udc80-\udcff]")


@contextmanager
def plain_path(folder: Path) -> Iterator[str]:
    """Yield a name for an existing folder that is safe to give to TensorFlow: its own, or a temporary link's."""
    folder = folder.absolute()
    if not _MISREAD.search(folder.as_posix()):
        yield str(folder)
        return
    with tempfile.TemporaryDirectory(prefix="gaitkeras-") as links:
        link = os.path.join(links, "folder")
        os.symlink(folder, link, target_is_directory=True)
        yield link

"""Whose walk a clip is, in a source that has a folder for each person rather than CASIA-B's names."""

import posixpath
import unicodedata
from collections import Counter

from gaitkeras.data.sources import Skipped, Source
from gaitkeras.data.trees import ARCHIVE_SUFFIX
from gaitkeras.walks import Walk

NAMING = "name walks like 001/nm-01/090/ or 001-nm-01-090.avi, or give two or more people a folder of walks each"


class Naming:
    """Each person's walks become normal takes at view 0, numbered in the order of their names."""

    def __init__(self, source: Source) -> None:
        listed = list(source.listing())
        paths = [clip.path for clip, files in listed if clip.form != "images" or files > 1]
        self.by_folder = bool(paths) and not any(clip.walk for clip, _ in listed)
        self._root = posixpath.commonpath(paths).rstrip("/") + "/" if self.by_folder else ""
        self._takes: Counter[str] = Counter()

    def walk_of(self, path: str, named: Walk | None) -> Walk | Skipped:
        if named:
            return named
        person, _, below = path.removeprefix(self._root).partition("/")
        if not (self.by_folder and person and below):
            return Skipped(path, f"its name gives no walk: {NAMING}")
        subject = unicodedata.normalize("NFC", ARCHIVE_SUFFIX.sub("", person))
        self._takes[subject] += 1
        return Walk(subject, "nm", self._takes[subject], 0)

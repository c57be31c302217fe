"""Whose walk each clip of a data set is: by a manifest, by CASIA-B's names, or by a folder for each person."""

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gaitkeras.datasets.manifest import MANIFEST_SUFFIXES, SPREADSHEET_SUFFIXES, Label, read_manifest
from gaitkeras.errors import GaitError
from gaitkeras.media.archives import ARCHIVE_SUFFIX
from gaitkeras.media.sources import Clip, Skipped, Source
from gaitkeras.walks import Walk

NAMING = (
    "name walks like 001/nm-01/090/ or 001-nm-01-090.avi, give two or more people a folder of walks each, "
    "or give a manifest"
)
UNNAMED = f"its name gives no walk: {NAMING}"


class Roster:
    """Names walks as they come, and keeps each once. `walks` has each one's digest and path."""

    def __init__(self, source: Source, manifest: dict[str, Label]) -> None:
        listed = list(source.listing())
        paths = [clip.path for clip, files in listed if clip.form != "images" or files > 1]
        self._manifest = manifest
        self._by_folder = bool(paths) and not manifest and not any(clip.walk for clip, _ in listed)
        self._root = posixpath.commonpath(paths).rstrip("/") + "/" if self._by_folder else ""
        self._takes: Counter[Label] = Counter()
        self._labelled: dict[str, tuple[Label, str]] = {}
        self.walks: dict[Walk, tuple[str, str]] = {}

    @property
    def can_label(self) -> bool:
        """Tell whether a clip can be named by its place, if its own name gives no walk."""
        return self._by_folder or bool(self._manifest)

    @property
    def has_labelled(self) -> bool:
        return bool(self._labelled)

    def admit(self, path: str, named: Walk | None, content: str) -> Walk | Skipped | None:
        """`named` is what the clip's own name says, and `content` a digest. None stands for a second copy."""
        if self._manifest or named is None:
            label = self._label_of(path)
            if label is None:
                return Skipped(path, UNNAMED)
            # A copy under another name could end up on both sides of a split.
            if content in self._labelled:
                first, where = self._labelled[content]
                return None if first == label else Skipped(path, f"it is a copy of {where}, with another label")
            self._labelled[content] = label, path
            self._takes[label] += 1
            take = self._takes[label] if label.take is None else label.take
            named = Walk(label.subject, label.condition, take, label.view)
        if named not in self.walks:
            self.walks[named] = content, path
            return named
        first_content, first_path = self.walks[named]
        if content != first_content:
            raise GaitError(f"{first_path} and {path} both hold walk {named}, and differ: remove one")
        return None  # An archive beside its unpacked copy.

    def _label_of(self, path: str) -> Label | None:
        if self._manifest:
            while path not in self._manifest and path != posixpath.dirname(path):
                path = posixpath.dirname(path)
            return self._manifest.get(path)
        person, _, below = path.removeprefix(self._root).partition("/")
        is_within = self._by_folder and person and below
        return Label(unicodedata.normalize("NFC", ARCHIVE_SUFFIX.sub("", person))) if is_within else None


@contextmanager
def open_data_set(path: Path) -> Iterator[tuple[Source, Roster]]:
    """Open a folder, an archive or a manifest."""
    suffix = path.suffix.lower() if path.is_file() else ""
    if suffix in SPREADSHEET_SUFFIXES:
        raise GaitError(f"{path} is a spreadsheet: save it as CSV UTF-8, and give that")
    manifest = read_manifest(path) if suffix in MANIFEST_SUFFIXES else {}
    with Source.of(manifest) if manifest else Source.at(path) as source:
        if not len(source):
            cause = source.skipped[0] if source.skipped else "check the path"
            raise GaitError(f"{path} holds no images, videos, pickles or archives: {cause}")
        yield source, Roster(source, manifest)


def unnameable(clip: Clip, can_label: bool) -> Skipped | None:
    """Say so before a clip is decoded in vain. A lone image is no walk unless its name says that it is."""
    if clip.walk is None and not (can_label and (clip.form != "images" or len(clip.files) > 1)):
        return Skipped(clip.path, UNNAMED)
    return None

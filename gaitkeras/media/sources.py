"""Finding the clips in a folder or archive: each a video, a pickle, or the images of one walk."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from gaitkeras.errors import GaitError, Refused
from gaitkeras.media.archives import ARCHIVE_SUFFIX, MAX_MEMBER_BYTES, TOO_LARGE, Content, Tree, open_tree
from gaitkeras.walks import Walk, parse_empty_scene, parse_walk

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp")
VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".m4v", ".webm", ".mpg", ".wmv")
SYNTHETIC_MARK = "SYNTHETIC.txt"
MAX_NESTING = 4
MAX_FRAMES = 20_000
NOTHING = "holds no video, image or .pkl file: check the path"
# A smaller archive, such as one subject's, goes to a worker whole; a larger one is shared out.
WORKER_ARCHIVE_BYTES = 32 * 2**20

Outcome = TypeVar("Outcome")
Form = Literal["images", "video", "pickle", "archive", "empty"]


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    walk: Walk | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True)
class Clip:
    """Files that belong together, ready to be sent to a worker."""

    path: str
    form: Form
    walk: Walk | None
    files: dict[str, Content]
    background: Content | None = None
    depth: int = 0

    @property
    def content(self) -> Content:
        """The one file of a video, pickle or archive."""
        (only,) = self.files.values()
        return only


class Source(ExitStack):
    """Open files. Listing them is quick; each part, a clip and its faults, is read only when it is asked for."""

    def __init__(self) -> None:
        super().__init__()
        self.skipped: list[Skipped] = []
        self.synthetic = False
        self._listed: list[tuple[Clip, Tree, str, list[str], str | None]] = []

    @classmethod
    def at(cls, path: Path) -> "Source":
        source = cls()
        try:
            source._add(Path(os.path.abspath(path)))
        except GaitError as error:
            raise GaitError(f"{path} {error}") from error
        return source

    @classmethod
    def of(cls, paths: Iterable[str]) -> "Source":
        """List absolute paths in their order by name, and skip those that hold nothing."""
        source = cls()
        for path in sorted(paths, key=lambda path: (_by_number(path), path)):
            before = len(source) + len(source.skipped)
            try:
                source._add(Path(path))
                if len(source) + len(source.skipped) == before:
                    raise GaitError(NOTHING)
            except GaitError as error:
                source.skipped.append(Skipped(path, f"it {error}"))
        return source

    def __len__(self) -> int:
        return len(self._listed)

    def listing(self) -> Iterator[tuple[Clip, int]]:
        """Yield each clip, unread, with its number of files."""
        return ((clip, len(names)) for clip, _, _, names, _ in self._listed)

    def __iter__(self) -> Iterator[list[Clip | Skipped]]:
        return map(self.part, range(len(self)))

    def clips(self) -> Iterator[Clip | Skipped]:
        """Yield every clip and every fault, within archives too."""
        for part in self:
            yield from clips_within(part)
        yield from self.skipped

    def part(self, number: int) -> list[Clip | Skipped]:
        clip, tree, folder, names, background = self._listed[number]
        if len(names) > MAX_FRAMES:
            return [Skipped(clip.path, str(too_many_frames(MAX_FRAMES)), clip.walk)]
        if tree.is_archive and sum(tree.size(_join(folder, name)) for name in names) > MAX_MEMBER_BYTES:
            return [Skipped(clip.path, TOO_LARGE, clip.walk)]
        files, scene = {}, None
        faults: list[Clip | Skipped] = []
        for name in names:
            try:
                files[name] = tree.read(_join(folder, name))
            except GaitError as error:
                faults.append(Skipped(_join(clip.path.removesuffix(f"/{name}"), name), str(error), clip.walk))
        try:
            scene = tree.read(background) if background else None
        except GaitError as error:
            faults.append(Skipped(str(background), str(error)))
        return [*faults, replace(clip, files=files, background=scene)] if files or not names else faults

    def _add(self, path: Path) -> None:
        if not path.exists():
            raise GaitError("does not exist: check the path")
        self.synthetic |= any((folder / SYNTHETIC_MARK).exists() for folder in path.parents)
        if path.is_file() and not ARCHIVE_SUFFIX.search(path.name):
            self._list_folder(Tree(lambda _: path, lambda _: 0), "", path.parent.as_posix(), [path.name], 0)
            return
        try:
            self._list(path, path.as_posix(), 0)
        except Refused as error:
            raise GaitError(f"is {error}") from error
        except GaitError as error:
            raise GaitError(f"is {error}: get the file again") from error

    def _list(self, content: Content, path: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise Refused(f"archives nest over {MAX_NESTING} deep")
        tree = self.enter_context(open_tree(content, path))
        self.skipped += [Skipped(_join(path, name), reason) for name, reason in tree.faults]
        for folder in sorted(tree.folders):
            self._list_folder(tree, folder, _join(path, folder), sorted(tree.folders[folder], key=_by_number), depth)

    def _list_folder(self, tree: Tree, folder: str, path: str, names: list[str], depth: int) -> None:
        def add(clip_path: str, form: Form, walk: Walk | None, files: list[str], background: str | None = None) -> None:
            self._listed.append((Clip(clip_path, form, walk, {}, depth=depth), tree, folder, files, background))

        # `001.tar.gz` counts as the folder `001`.
        plain = "/".join(ARCHIVE_SUFFIX.sub("", part) for part in path.split("/"))
        folder_walk = parse_walk(plain)
        if not names and folder_walk:
            add(path, "empty", folder_walk, [])
        videos = [name for name in names if name.lower().endswith(VIDEO_SUFFIXES)]
        scenes = {key: _join(folder, name) for name in videos if (key := parse_empty_scene(os.path.splitext(name)[0]))}
        images: dict[Walk | None, list[str]] = defaultdict(list)
        for name in names:
            stem, suffix = os.path.splitext(name.strip())
            file = _join(path, name)
            if suffix.lower() in IMAGE_SUFFIXES:
                images[folder_walk or parse_walk(re.sub(r"[-_]\d+$", "", stem))].append(name)
            elif suffix.lower() == ".pkl":
                add(file, "pickle", folder_walk or parse_walk(f"{plain}/{stem}"), [name])
            elif suffix.lower() in VIDEO_SUFFIXES and not parse_empty_scene(stem):
                walk = folder_walk or parse_walk(f"{plain}/{stem}")
                add(file, "video", walk, [name], scenes.get((walk.subject, walk.view)) if walk else None)
            elif ARCHIVE_SUFFIX.search(name) and tree.size(_join(folder, name)) <= WORKER_ARCHIVE_BYTES:
                add(file, "archive", None, [name])
            elif ARCHIVE_SUFFIX.search(name):
                try:
                    self._list(tree.read(_join(folder, name)), file, depth + 1)
                except GaitError as error:
                    self.skipped.append(Skipped(file, str(error)))
            self.synthetic |= name == SYNTHETIC_MARK
        for walk, files in images.items():
            add(_join(path, files[0]) if len(names) == 1 and not folder_walk else path, "images", walk, files)


def clips_within(part: list[Clip | Skipped]) -> Iterator[Clip | Skipped]:
    """Yield a part's faults and its clip or, for an archive, all that it holds."""
    for clip in part:
        if isinstance(clip, Skipped) or clip.form != "archive":
            yield clip
            continue
        with Source() as source:
            try:
                source._list(clip.content, clip.path, clip.depth + 1)
            except GaitError as error:
                yield Skipped(clip.path, str(error))
            yield from source.clips()


def too_many_frames(limit: int) -> Refused:
    return Refused(f"over {limit:,} frames; cut it into walks")


def input_clips(inputs: Sequence[Path | str]) -> Iterator[Clip | Skipped]:
    """Yield every clip in a command's inputs, or why there is none."""
    for path in map(Path, inputs):
        found = False
        try:
            with Source.at(path) as source:
                for clip in source.clips():
                    if isinstance(clip, Skipped) or clip.form != "empty":
                        found = True
                        yield clip
        except GaitError as error:
            yield Skipped(str(path), str(error).removeprefix(f"{path} "))
            continue
        if not found:
            yield Skipped(str(path), NOTHING)


def without_faults(outcomes: Iterable[Outcome | Skipped]) -> Iterator[Outcome]:
    """Raise at the first fault."""
    for outcome in outcomes:
        if isinstance(outcome, Skipped):
            raise GaitError(str(outcome))
        yield outcome


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def _by_number(name: str) -> list[str]:
    """Sort frame 9 before frame 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]

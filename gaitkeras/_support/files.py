"""Writing that a kill cannot leave half done, and the keys that name cached files."""

import glob
import hashlib
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from gaitkeras.errors import GaitError

CHECKSUM_BYTES = 4
Built = TypeVar("Built")


def cache_folder() -> Path:
    return Path(os.environ.get("GAITKERAS_CACHE") or platformdirs.user_cache_dir("gaitkeras"))


def digest(*parts: Any) -> str:
    """Hash bytes, contiguous arrays and JSON values into a short name."""
    total = hashlib.sha256()
    for part in parts:
        is_buffer = isinstance(part, bytes) or hasattr(part, "__array__")
        total.update(hashlib.sha256(part if is_buffer else json.dumps(part, sort_keys=True).encode()).digest())
    return total.hexdigest()[:32]


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder at; it takes `path`'s place only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists may be a mount point or the current one, which cannot be replaced: it is filled.
    fill = path.is_dir()
    scratch = (path if fill else path.parent) / f".partial-{uuid.uuid4().hex[:8]}-{path.name}"
    try:
        yield scratch
        if fill:
            for child in sorted(scratch.iterdir()):
                child.replace(path / child.name)
        else:
            scratch.replace(path)
    finally:
        _remove(scratch)


def is_vacant(folder: Path) -> bool:
    """Tell whether a path is free, or a folder with nothing of the user's in it."""
    if not folder.is_dir():
        return not folder.exists()
    return all(child.name.startswith(".") or child.name == "lost+found" for child in folder.iterdir())


def remove_partial(folder: Path, name: str | None = None) -> None:
    """Delete what a killed process left staged. Only the folder's sole writer may call this."""
    for scratch in folder.glob(f".partial-????????-{glob.escape(name) if name else '*'}"):
        _remove(scratch)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with staged(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_versioned(path: Path, version: int, fields: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": version, **fields}, indent=1) + "\n")


def read_versioned(path: Path, newest: int, mend: str, build: Callable[[dict[str, Any]], Built]) -> Built:
    """Return what `build` makes of a JSON file's fields, if this release knows its format."""
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format_version") > newest:
            raise GaitError(f"{path} was written by a newer gaitkeras: upgrade to open it")
        return build(fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GaitError(f"{path} is damaged, or not ours: {mend}") from error


def write_checked(path: Path, content: bytes) -> None:
    """Write a cache entry with a checksum after it."""
    with staged(path) as scratch:
        scratch.write_bytes(content + zlib.crc32(content).to_bytes(CHECKSUM_BYTES))


def read_checked(path: Path) -> bytes | None:
    """Return a cache entry, or None if it is absent or damaged."""
    stored = path.read_bytes() if path.exists() else b""
    content, checksum = stored[:-CHECKSUM_BYTES], stored[-CHECKSUM_BYTES:]
    return content if content and zlib.crc32(content) == int.from_bytes(checksum) else None

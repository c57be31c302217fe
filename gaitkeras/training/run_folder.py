"""A run's folder belongs to one set of settings, and to one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import dumps, loads
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gaitkeras._support.files import digest, is_vacant, read_versioned, remove_partial, write_versioned
from gaitkeras.errors import GaitError

RUN_FORMAT = 1
RUN_FILE = "run.json"
# Written last: a fit that has it is finished.
FIT_FILE = "fit.json"
# Settings that are stored as digests, in a user's words.
_DIGESTS = {"data": "other data", "fingerprint": "other weights", "splits": "other splits"}


def default_folder(label: str, identity: dict[str, Any]) -> Path:
    return Path("runs") / f"{label}-{digest(_as_stored(identity))[:6]}"


@contextmanager
def claim(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Make the folder, or reopen it if it was made with the same settings."""
    _check(folder, identity)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise GaitError(f"another process is running in {folder}: wait for it, or choose another --out") from None
    with lock:
        _check(folder, identity)
        remove_partial(folder)
        write_versioned(folder / RUN_FILE, RUN_FORMAT, _as_stored(identity))
        yield


def _as_stored(identity: dict[str, Any]) -> Any:
    return loads(dumps(identity, default=str))


def _check(folder: Path, identity: dict[str, Any]) -> None:
    if (folder / RUN_FILE).is_file():
        stored = read_versioned(folder / RUN_FILE, RUN_FORMAT, "choose another --out", dict)
        wanted = _as_stored(identity)
        for name in wanted | stored:
            if stored.get(name) != wanted.get(name):
                difference = _DIGESTS.get(name, f"{name} {stored.get(name)}, not {wanted.get(name)}")
                raise GaitError(f"{folder} holds a run with {difference}: choose another --out")
    elif not is_vacant(folder):
        raise GaitError(f"{folder} holds files that are not a run: choose another --out")

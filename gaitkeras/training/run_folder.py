"""A run's folder belongs to one identity, and to one process at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from json import dumps, loads
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gaitkeras._support.files import PRIVATE_FOLDER, digest, is_vacant, read_versioned, remove_partial, write_versioned
from gaitkeras.errors import GaitError

RUN_FORMAT = 1
# This file holds the identity that a folder belongs to.
RUN_FILE = "run.json"
# This file is written last, so a fit that has it is finished.
FIT_FILE = "fit.json"
# These settings are stored as digests, so a difference in one is described instead of shown.
_DIGESTS = {"data": "other data", "fingerprint": "other weights", "splits": "other splits"}


@dataclass(frozen=True)
class RunIdentity:
    """The settings that decide a run's outcome.

    A setting that a later release adds needs an entry in `defaults`, with the value that earlier runs had. At that
    value it is not stored, so those runs still resume, and default folders keep their names.
    """

    protocol: str
    settings: Mapping[str, Any]
    defaults: Mapping[str, Any] = field(default_factory=dict)

    @property
    def stored(self) -> dict[str, Any]:
        """The identity as `run.json` has it."""
        return without_defaults(_as_json({"protocol": self.protocol, **self.settings}), _as_json(self.defaults))

    def folder(self, out: Path | str | None, label: str, synthetic: bool = False) -> Path:
        """Return the folder that the user chose, or else one under `runs` that is named after this identity."""
        if out is not None:
            return Path(out)
        return Path("runs") / f"{label}{'-synthetic' * synthetic}-{digest(self.stored)[:6]}"

    @contextmanager
    def claim(self, folder: Path) -> Iterator[None]:
        """Make the folder for its owner alone, or reopen it if it holds a run of this identity."""
        self._check(folder)
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise GaitError(f"another process is running in {folder}: wait for it, or choose another --out") from None
        with lock:
            self._check(folder)
            remove_partial(folder)
            write_versioned(folder / RUN_FILE, RUN_FORMAT, self.stored)
            yield

    def _check(self, folder: Path) -> None:
        if not (folder / RUN_FILE).is_file():
            if not is_vacant(folder):
                raise GaitError(f"{folder} holds files that are not a run: choose another --out")
            return
        defaults = _as_json(self.defaults)
        found, wanted = defaults | stored_settings(folder), defaults | self.stored
        for name in self.stored | found:
            if found.get(name) != wanted.get(name):
                difference = _DIGESTS.get(name, f"{name} {found.get(name)}, not {wanted.get(name)}")
                raise GaitError(f"{folder} holds a run with {difference}: choose another --out")


def without_defaults(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in defaults or value != defaults[name]}


def stored_settings(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / RUN_FILE, RUN_FORMAT, "choose another --out", dict)


def _as_json(fields: Mapping[str, Any]) -> dict[str, Any]:
    return dict(loads(dumps(dict(fields), default=str)))

"""The gallery: one SQLite file of names, aligned silhouettes, and each encoder's vectors for them."""

from __future__ import annotations

import os
import sqlite3
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gaitkeras._support.files import digest
from gaitkeras.errors import GaitError, first_line

# Loading numpy would be most of the time that `list` takes.
if TYPE_CHECKING:
    import numpy as np

    Embed = Callable[[np.ndarray], np.ndarray]

GALLERY_FORMAT = 1
APPLICATION_ID = int.from_bytes(b"GAIT")
FRAME_SHAPE = (64, 64)
UNKNOWN = "unknown"
MAX_NAME_LENGTH = 200
BUSY_SECONDS = 120
EMBEDDED_AT_ONCE = 200
SCHEMA = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL)",
    "CREATE TABLE walks (id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL REFERENCES people ON DELETE "
    "CASCADE, digest TEXT NOT NULL UNIQUE, silhouettes BLOB NOT NULL)",
    "CREATE TABLE vectors (walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE, encoder TEXT NOT NULL, "
    "vector BLOB NOT NULL, UNIQUE (walk, encoder))",
    "CREATE INDEX walks_by_person ON walks (person)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {GALLERY_FORMAT}",
)


def name_key(name: str) -> str:
    """One person's name, however a keyboard or a file system spells its accents."""
    key = unicodedata.normalize("NFC", name).strip()
    is_text = not any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
    if not is_text or not 0 < len(key) <= MAX_NAME_LENGTH or key.casefold() == UNKNOWN:
        raise GaitError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot be a name: give one line of up to {MAX_NAME_LENGTH} characters, "
            f"other than {UNKNOWN}"
        )
    return key


class Gallery:
    """Each method is one transaction, so a kill or a second writer loses nothing that was confirmed."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def people(self) -> dict[str, int]:
        """Return each name and its number of walks."""
        with self._open() as database:
            query = "SELECT name, COUNT(*) FROM people JOIN walks ON person = people.id GROUP BY key ORDER BY key"
            return dict(database.execute(query))

    def add(self, name: str, walks: Sequence[tuple[np.ndarray, np.ndarray]], encoder: str) -> int:
        """Store silhouettes with their vectors, all or none. Return how many were new."""
        key, added = name_key(name), 0
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)
        with self._open(writing=True, creating=True) as database:
            database.execute("INSERT OR IGNORE INTO people (key, name) VALUES (?, ?)", (key, name))
            (person,) = database.execute("SELECT id FROM people WHERE key = ?", (key,)).fetchone()
            for silhouettes, vector in walks:
                pixels = silhouettes.tobytes()
                query = "SELECT people.id, name FROM walks JOIN people ON person = people.id WHERE digest = ?"
                owner = database.execute(query, (digest(pixels),)).fetchone()
                if owner and owner[0] != person:
                    raise GaitError(
                        f"{self.path} already has this walk as {owner[1]}'s: check the clip, or forget them"
                    )
                if not owner:
                    row = person, digest(pixels), zlib.compress(pixels)
                    walk = database.execute("INSERT INTO walks VALUES (NULL, ?, ?, ?)", row).lastrowid
                    database.execute("INSERT INTO vectors VALUES (?, ?, ?)", (walk, encoder, _packed(vector)))
                    added += 1
        return added

    def forget(self, name: str) -> int:
        """Erase a person, and return how many walks they had."""
        key = name_key(name)
        with self._open(writing=True) as database:
            query = "SELECT COUNT(*) FROM walks JOIN people ON person = people.id WHERE key = ?"
            (walks,) = database.execute(query, (key,)).fetchone()
            if not database.execute("DELETE FROM people WHERE key = ?", (key,)).rowcount:
                raise GaitError(f"{self.path} has nobody called {name}: `gaitkeras list` shows the names")
        # Deleted rows are zeroed, but SQLite leaves stale copies behind when it moves rows between pages.
        with self._connect() as database:
            database.execute("VACUUM")
        return int(walks)

    def vectors(self, encoder: str, size: int, embed: Embed) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Return the names, the row at which each one's walks start, and this encoder's vectors in float16."""
        import numpy as np

        if os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
            self._embed_missing(encoder, embed)
        with self._open() as database:
            (count,) = database.execute("SELECT COUNT(*) FROM walks").fetchone()
            owners, vectors = np.empty(count, int), np.empty((count, size), "<f2")
            query = (
                "SELECT id, person, vector FROM walks LEFT JOIN vectors ON walk = id AND encoder = ? ORDER BY person"
            )
            for row, (walk, owners[row], vector) in enumerate(database.execute(query, (encoder,))):
                vectors[row] = np.frombuffer(vector or _packed(embed(_silhouettes(database, walk))), "<f2")
            names = dict(database.execute("SELECT id, name FROM people"))
        people, starts = np.unique(owners, return_index=True)
        return [names[person] for person in people], starts, vectors

    def _embed_missing(self, encoder: str, embed: Embed) -> None:
        from gaitkeras._support.console import progress

        with self._open() as database:
            query = "SELECT id FROM walks WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE walk = id AND encoder = ?)"
            missing = [walk for (walk,) in database.execute(query, (encoder,))]
        for start in progress(range(0, len(missing), EMBEDDED_AT_ONCE), "Embedding the gallery", None, "part"):
            with self._open(writing=True) as database:
                for walk in missing[start : start + EMBEDDED_AT_ONCE]:
                    # Another process may have forgotten it since.
                    if database.execute("SELECT 1 FROM walks WHERE id = ?", (walk,)).fetchone():
                        row = walk, encoder, _packed(embed(_silhouettes(database, walk)))
                        database.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", row)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise GaitError(f"there is no gallery at {self.path}: check the path, or `gaitkeras enroll` somebody")
        try:
            with closing(sqlite3.connect(self.path.absolute(), BUSY_SECONDS, isolation_level=None)) as database:
                for setting in ("foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF"):
                    database.execute(f"PRAGMA {setting}")
                yield database
        except sqlite3.OperationalError as error:
            mend = "check its permissions and the free space, then try again"
            raise GaitError(f"cannot use the gallery {self.path} ({first_line(error)}): {mend}") from error
        except (sqlite3.DatabaseError, zlib.error, ValueError, KeyError) as error:
            mend = "restore a copy, or enrol into a new file"
            raise GaitError(f"{self.path} is damaged, or not a gallery ({first_line(error)}): {mend}") from error

    @contextmanager
    def _open(self, writing: bool = False, creating: bool = False) -> Iterator[sqlite3.Connection]:
        with self._connect() as database:
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            query = "SELECT *, (SELECT COUNT(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            application, version, tables = database.execute(query).fetchone()
            if not tables and not creating:
                raise GaitError(f"the gallery {self.path} is empty: `gaitkeras enroll` somebody")
            if not tables:
                self.path.chmod(0o600)
                for statement in SCHEMA:
                    database.execute(statement)
            elif application != APPLICATION_ID:
                raise GaitError(f"{self.path} is another program's database: choose another --gallery")
            elif version > GALLERY_FORMAT:
                raise GaitError(f"{self.path} was written by a newer gaitkeras: upgrade to open it")
            yield database
            database.execute("COMMIT")


def _packed(vector: np.ndarray) -> bytes:
    return vector.astype("<f2").tobytes()


def _silhouettes(database: sqlite3.Connection, walk: int) -> np.ndarray:
    import numpy as np

    (packed,) = database.execute("SELECT silhouettes FROM walks WHERE id = ?", (walk,)).fetchone()
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, *FRAME_SHAPE)

"""The gallery: one SQLite file of names, aligned silhouettes, and each encoder's embeddings of them."""

from __future__ import annotations

import os
import sqlite3
import unicodedata
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gaitkeras._support.files import PRIVATE_FILE, digest
from gaitkeras.errors import GaitError, first_line
from gaitkeras.walks import name_key, person_name

# Loading numpy would be most of the time that `list` takes.
if TYPE_CHECKING:
    import numpy as np

    Embed = Callable[[np.ndarray], np.ndarray]

# The newest version of the file's layout that this release reads, and the one that it writes.
GALLERY_FORMAT = 1
# The mark in SQLite's header that tells a gallery from another program's database.
APPLICATION_ID = int.from_bytes(b"GAIT")
# The height and width of a stored silhouette.
FRAME_SHAPE = (64, 64)
# What commands print in place of a name for a stranger.
UNKNOWN = "unknown"
# The most characters in a name.
MAX_NAME_LENGTH = 200
# How long to wait for another process that is writing.
BUSY_SECONDS = 120
# The number of walks that a new encoder embeds in one transaction.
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


def checked_name(name: str) -> str:
    """Return a name as a gallery stores it, if it can be enrolled."""
    is_text = not any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
    if not is_text or len(person_name(name)) > MAX_NAME_LENGTH or name_key(name) in ("", UNKNOWN):
        raise GaitError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot be a name: give one line of up to {MAX_NAME_LENGTH} characters, "
            f"other than {UNKNOWN}"
        )
    return person_name(name)


class Gallery:
    """The file of enrolled people. A kill or a second writer loses nothing that a method has confirmed.

    Args:
        path: The gallery's file. It is not opened until a method is called.

    Example:
        >>> gallery = gaitkeras.Gallery("people.db")
        >>> gallery.people()
        {'Ann': 2, 'Bo': 1}
        >>> gallery.forget("Ann")
        2
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    def people(self) -> dict[str, int]:
        """List who is enrolled.

        Returns:
            Each name, in order, with its number of walks.

        Raises:
            GaitError: The file is absent, damaged or not a gallery.
        """
        with self._open() as database:
            query = "SELECT name, COUNT(*) FROM people JOIN walks ON person = people.id GROUP BY key ORDER BY key"
            return dict(database.execute(query))

    def add(self, name: str, walks: Sequence[tuple[np.ndarray, np.ndarray]], encoder: str) -> int:
        """Store one person's walks, all or none. `gaitkeras.enroll` does this from files.

        Args:
            name: The person's name. Another spelling of an enrolled name, such as `ann` for `Ann`, adds to that person.
            walks: Each walk's aligned silhouettes, (frames, 64, 64) in uint8, with its embedding.
            encoder: The fingerprint of the encoder that gave the embeddings.

        Returns:
            The number of walks that were new.

        Raises:
            GaitError: A walk is already somebody else's, or the name or the file cannot be used.
        """
        name, added = checked_name(name), 0
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(PRIVATE_FILE)
        with self._open(writing=True, creating=True) as database:
            namesakes = _namesakes(database, name)
            if namesakes:
                person = min(namesakes, key=lambda known: person_name(namesakes[known]) != name)
            else:
                person = database.execute("INSERT INTO people VALUES (NULL, ?, ?)", (name, name)).lastrowid or 0
            for silhouettes, vector in walks:
                pixels = silhouettes.tobytes()
                query = "SELECT people.id, name FROM walks JOIN people ON person = people.id WHERE digest = ?"
                owner = database.execute(query, (digest(pixels),)).fetchone()
                if owner and owner[0] not in (person, *namesakes):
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
        """Erase a person, under every spelling of their name, and rebuild the file without them.

        Args:
            name: The person's name.

        Returns:
            The number of walks that were erased. It is 0 if this call only finished an earlier one that had failed.

        Raises:
            GaitError: Nobody has that name, or the file cannot be rebuilt. In that case, call this again.
        """
        from gaitkeras._support.console import say

        with self._open(writing=True) as database:
            namesakes, walks = _namesakes(database, name), 0
            for person in namesakes:
                walks += database.execute("DELETE FROM walks WHERE person = ?", (person,)).rowcount
                # The row stays, without a name, to record that the file has yet to be rebuilt.
                database.execute("UPDATE people SET key = ?, name = '' WHERE id = ?", (uuid.uuid4().hex, person))
            unfinished = database.execute("SELECT id FROM people WHERE name = ''").fetchall()
        # Deleted rows are zeroed, but SQLite leaves stale copies behind when it moves rows between pages.
        # The file is rebuilt even if nobody was found, because release 0.3.1 kept no record of a failed rebuild.
        with self._connect() as database:
            database.execute("VACUUM")
            database.executemany("DELETE FROM people WHERE id = ?", unfinished)
        if not unfinished:
            raise GaitError(f"{self.path} has nobody called {name}: `gaitkeras list` shows the names")
        if len(namesakes) > 1:
            say(f"{' and '.join(namesakes.values())} are spellings of one name, so each was erased.")
        if not namesakes:
            say(f"{self.path} no longer has anybody called {name}. An erasure that had been cut short is now finished.")
        return walks

    def vectors(self, encoder: str, size: int, embed: Embed) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Read every walk's embedding, and first embed the walks that this encoder has not seen.

        Args:
            encoder: The encoder's fingerprint.
            size: The length of its embeddings.
            embed: The function from a walk's aligned silhouettes to its embedding.

        Returns:
            The names, the row at which each person's walks start, and the embeddings in float16.

        Raises:
            GaitError: The file is absent, damaged or not a gallery.
        """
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
                self.path.chmod(PRIVATE_FILE)
                for statement in SCHEMA:
                    database.execute(statement)
            elif application != APPLICATION_ID:
                raise GaitError(f"{self.path} is another program's database: choose another --gallery")
            elif version > GALLERY_FORMAT:
                raise GaitError(f"{self.path} was written by a newer gaitkeras: upgrade to open it")
            yield database
            database.execute("COMMIT")


def _namesakes(database: sqlite3.Connection, name: str) -> dict[int, str]:
    """Return the id and spelling of each row with this name. Release 0.3.1 gave `Ann` and `ann` a row each."""
    key = name_key(name)
    rows = database.execute("SELECT id, name FROM people WHERE name != '' ORDER BY id")
    return {person: spelling for person, spelling in rows if name_key(spelling) == key}


def _packed(vector: np.ndarray) -> bytes:
    return vector.astype("<f2").tobytes()


def _silhouettes(database: sqlite3.Connection, walk: int) -> np.ndarray:
    import numpy as np

    (packed,) = database.execute("SELECT silhouettes FROM walks WHERE id = ?", (walk,)).fetchone()
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, *FRAME_SHAPE)

"""A manifest: a CSV file that says whose walk each path holds."""

import csv
import io
import json
import os
import re
import unicodedata
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from fractions import Fraction
from pathlib import Path

from gaitkeras._support.console import say
from gaitkeras.errors import GaitError
from gaitkeras.media.frames import MAX_FPS
from gaitkeras.walks import name_key, person_name

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
COLUMNS = ("path", "subject", "condition", "view", "take", "fps")
# A larger file is taken to be something else.
MAX_MANIFEST_BYTES = 256 * 2**20
# The most rows that may stand above the header.
MAX_TITLE_ROWS = 50
_CONDITION_AND_TAKE = re.compile(r"([a-z]{2})[-_](\d{1,3})")


@dataclass(frozen=True)
class Label:
    """What is known of a walk before it is read. Walks without a `take` are numbered in the order of their paths."""

    subject: str
    condition: str = "nm"
    view: int = 0
    take: int | None = None
    # It says how to read the walk, and so is no part of which walk it is.
    fps: float | None = field(default=None, compare=False)


def read_manifest(file: Path) -> dict[str, Label]:
    """Return each row's absolute path and its label."""
    header, rows = _table(file)
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise GaitError(f"{file} has two columns called {twice[0]}: keep one")
    if others := [name for name in header if name and name not in COLUMNS]:
        say(f"{file}: ignoring {', '.join(others)}; the known columns are {', '.join(COLUMNS)}.")
    labels: dict[str, Label] = {}
    for line, cells in rows:
        if [cell.casefold() for cell in cells] == header:  # Two sheets pasted together.
            continue
        try:
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than the header: put quotes around a cell that holds a separator")
            row = dict(zip(header, cells + [""] * len(header), strict=False))
            label = _label({name: row[name] for name in COLUMNS if name in row})
            path = Path(os.path.abspath(file.parent / row["path"].replace("\\", "/"))).as_posix()
            if astuple(labels.setdefault(path, label)) != astuple(label):
                raise ValueError(f"an earlier row labels {row['path']} otherwise: keep one")
        except ValueError as error:
            raise GaitError(f"{file}, line {line}: {error}") from None
        labels[path] = label
    if not labels:
        raise GaitError(f"{file} lists no walk: add a row for each below the header")
    return labels


def _table(file: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """Return the header and the rows below it. The separator is the one that makes a header of some row."""
    if file.stat().st_size > MAX_MANIFEST_BYTES:
        raise GaitError(f"{file} is refused: a manifest may have {MAX_MANIFEST_BYTES >> 20} MiB; check the path")
    content = file.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise GaitError(f"{file} is not in UTF-8: save it as CSV UTF-8") from None
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t")
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)  # noqa: B023
        try:
            for line, cells in rows:
                header = [cell.casefold() for cell in cells]
                if {"path", "subject"} <= set(header):
                    return header, [row for row in rows if any(row[1])]
                if line > MAX_TITLE_ROWS:
                    break
        except csv.Error as error:
            raise GaitError(f"{file}, line {reader.line_num}: {error}: check its quotes") from None
    raise GaitError(f"{file} has no header: give it a row that says path,subject,condition,view")


def _label(row: dict[str, str]) -> Label:
    for name, value in row.items():
        if not value and name not in ("take", "fps"):
            raise ValueError(f"its {name} is empty: fill it in, or delete the row")
        if any(unicodedata.category(character) == "Cc" for character in value):
            raise ValueError(f"its {name} holds a line break or control character: check the quotes")
    # The spellings of a condition vary as those of a name do.
    condition, take = name_key(row.get("condition", "nm")), row.get("take")
    if not take and (both := _CONDITION_AND_TAKE.fullmatch(condition)):
        condition, take = both.groups()
    view = _whole("view", row.get("view", "0"), 360)
    number = _whole("take", take, 10**9) if take else None
    return Label(person_name(row["subject"]), condition, view, number, _fps(row["fps"]) if row.get("fps") else None)


def _fps(text: str) -> float:
    with suppress(ValueError, ZeroDivisionError):
        # Fractions such as 30000/1001 are how ffprobe prints rates.
        if 0 < (rate := Fraction(text.lower().removesuffix("fps").replace(",", "."))) <= MAX_FPS:
            return float(rate)
    raise ValueError(f"its fps cannot be {text}: give the frames a second, such as 30")


def _whole(name: str, text: str, most: int) -> int:
    with suppress(ValueError):
        number = float(text.replace(",", ".").removesuffix("°"))
        if number.is_integer() and 0 <= number <= most:
            return int(number)
    raise ValueError(f"its {name} cannot be {text}: give a whole number from 0 to {most:,}")

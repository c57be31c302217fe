"""What a walk is: who walked, in what condition, which take, and from which view."""

import re
from dataclasses import dataclass
from typing import Literal

InputKind = Literal["silhouette", "rgb"]
TAKES = {"nm": 6, "bg": 2, "cl": 2}
# The field enrols each person with this many normal takes.
GALLERY_TAKES = 4
VIEWS = tuple(range(0, 181, 18))
# The side of a sampled frame, as the paper has it.
FRAME_SIZE = 256

_SUBJECT = r"(?P<subject>[^/]+)"
_TAKE = r"(?P<condition>[a-z]{2})[-_](?P<take>\d{1,3})"
_VIEW = r"(?P<view>\d{1,3})"
_FOLDER = re.compile(rf"(?:^|/){_SUBJECT}/{_TAKE}/{_VIEW}$", re.IGNORECASE)
_FLAT = re.compile(rf"(?:^|/){_SUBJECT}[-_]{_TAKE}[-_]{_VIEW}$", re.IGNORECASE)
_EMPTY_SCENE = re.compile(rf"(?:^|/){_SUBJECT}[-_]bkgrd[-_]{_VIEW}$", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Walk:
    subject: str
    condition: str
    take: int
    view: int

    def __str__(self) -> str:
        return f"{self.subject}-{self.condition}-{self.take:02d}-{self.view:03d}"


def parse_walk(path: str) -> Walk | None:
    """Read a walk from a path that ends in `001/nm-01/090` or `001-nm-01-090`."""
    match = _FOLDER.search(path) or _FLAT.search(path)
    if match is None:
        return None
    return Walk(match["subject"], match["condition"].lower(), int(match["take"]), int(match["view"]))


def parse_empty_scene(path: str) -> tuple[str, int] | None:
    """Read the subject and view from a path that ends in `001-bkgrd-090`."""
    match = _EMPTY_SCENE.search(path)
    return (match["subject"], int(match["view"])) if match else None

"""What a data set says of itself in `metadata.json`, and what one of its records holds."""

from collections import defaultdict
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

from gaitkeras._support.files import read_versioned, write_versioned
from gaitkeras.datasets.sampling import Sampling
from gaitkeras.errors import GaitError
from gaitkeras.walks import InputKind, Walk

DATA_FORMAT = 1
METADATA_FILE = "metadata.json"
SYNTHETIC_NOTICE = (
    "SYNTHETIC walkers: these figures say nothing about real people. For the real data, download "
    "http://www.cbsr.ia.ac.cn/GaitDatasetB-silh.zip, run `python -m pipelines.convert_casia_b "
    "GaitDatasetB-silh.zip DATA`, and pass `--data DATA`."
)
LISTED_GAPS = 60


@dataclass(frozen=True)
class Record:
    """`named` is the walk that the clip's own name gives."""

    named: Walk | None
    path: str
    kind: InputKind
    frames: list[bytes]
    frame_indices: list[int]
    silhouettes: bytes
    silhouette_count: int


@dataclass(frozen=True)
class Metadata:
    input_kind: InputKind
    sampling: Sampling
    synthetic: bool
    content: str
    silhouettes: int
    walks: list[Walk]
    missing: list[Walk]
    skipped: list[tuple[str, str]]

    def save(self, folder: Path) -> None:
        lists = {"walks": [astuple(walk) for walk in self.walks], "missing": [astuple(walk) for walk in self.missing]}
        write_versioned(folder / METADATA_FILE, DATA_FORMAT, {**asdict(self), **lists})

    @classmethod
    def load(cls, folder: Path) -> "Metadata":
        if not folder.exists():
            raise GaitError(f"{folder} does not exist: check the path")
        if not (folder / METADATA_FILE).is_file():
            raise GaitError(f"{folder} is not a converted data set: run `gaitkeras convert` on it")
        return read_versioned(folder / METADATA_FILE, DATA_FORMAT, "convert the source again", cls._of)

    @classmethod
    def _of(cls, stored: dict[str, Any]) -> "Metadata":
        lists = {key: [Walk(*row) for row in stored[key]] for key in ("walks", "missing")}
        return cls(**{**stored, **lists, "sampling": Sampling(**stored["sampling"])})

    @property
    def notes(self) -> list[str]:
        """What any result on this data must say."""
        skipped = f"Conversion skipped {len(self.skipped):,} files or walks; the data's {METADATA_FILE} lists them."
        return [SYNTHETIC_NOTICE] * self.synthetic + [skipped] * bool(self.skipped)

    def summary(self) -> str:
        subjects, views = {walk.subject for walk in self.walks}, {walk.view for walk in self.walks}
        lines = [
            f"{len(self.walks):,} {self.input_kind} walks, {self.silhouettes:,} frames, "
            f"{len(subjects)} subjects, {len(views)} views.",
            f"{len(self.missing):,} missing{':' if self.missing else '.'}",
        ]
        gaps = defaultdict(list)
        for walk in self.missing[:LISTED_GAPS]:
            gaps[f"{walk.subject} {walk.condition}-{walk.take:02d}"].append(f"{walk.view}°")
        lines += [f"  {take} at {', '.join(angles)}" for take, angles in gaps.items()]
        if len(self.missing) > LISTED_GAPS:
            lines.append(f"  {METADATA_FILE} lists the rest")
        lines.append(f"{len(self.skipped):,} skipped{':' if self.skipped else '.'}")
        lines += [f"  {path}: {reason}" for path, reason in self.skipped]
        return "\n".join([*lines, SYNTHETIC_NOTICE] if self.synthetic else lines)

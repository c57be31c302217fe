"""A source of walks to a data set of TFRecords, on every core."""

import zlib
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import cv2
import joblib

from gaitkeras.console import progress
from gaitkeras.data.clips import read_clip
from gaitkeras.data.metadata import Metadata, Record
from gaitkeras.data.naming import NAMING, Naming
from gaitkeras.data.sources import Clip, Skipped, Source, clips_within
from gaitkeras.errors import GaitError
from gaitkeras.files import digest, is_vacant, remove_partial, staged
from gaitkeras.vision.sampling import SAMPLING_METHODS, Sampling
from gaitkeras.walks import InputKind, Walk

# A worker's stand-in for a walk that only its place in the whole source can name.
UNNAMED = Walk("", "", 0, 0)


def convert(source: Path | str, data: Path | str, sampling: str = "gait", frames: int = 6) -> Metadata:
    """Convert a folder or archive of walks into the new folder `data`, and describe the result."""
    source, data, chosen = Path(source), Path(data).resolve(), Sampling(sampling, frames)
    if sampling not in SAMPLING_METHODS or frames < 1:
        raise GaitError(f"cannot sample {frames} frames by {sampling}: use gait or uniform, and at least one frame")
    if not is_vacant(data):
        raise GaitError(f"{data} already exists and is not empty: choose another folder, or delete it")
    with Source.at(source) as clips:
        if not len(clips):
            raise GaitError(f"{source} holds no images, videos, pickles or archives: check the path")
        naming = Naming(clips)
        pool = joblib.Parallel(-1, return_as="generator")
        results = pool(joblib.delayed(encode_clip)(clip, chosen, naming.by_folder) for clip in clips)
        # Imported here so that the workers, which import this module, never load TensorFlow.
        from gaitkeras.data.records import RecordWriter

        for place in (data.parent, data):
            remove_partial(place, data.name)
        tally = _Tally(naming)
        with staged(data) as folder, RecordWriter(folder, frames) as writer:
            for outcomes in progress(results, "Converting", len(clips), "part"):
                for outcome in outcomes:
                    if record := tally.admit(outcome):
                        writer.write(record)
            tally.skipped += clips.skipped
            if tally.kind is None:
                cause = f"{tally.skipped[0].path}: {tally.skipped[0].reason}" if tally.skipped else NAMING
                raise GaitError(f"no walks found in {source} ({cause})")
            metadata = Metadata(
                input_kind=tally.kind,
                sampling=chosen,
                synthetic=clips.synthetic,
                content=digest(sorted([str(walk), content] for walk, (content, _) in tally.walks.items())),
                silhouettes=tally.silhouettes,
                walks=sorted(tally.walks),
                missing=tally.missing(),
                skipped=[(fault.path, fault.reason) for fault in tally.skipped],
            )
            writer.finish(metadata)
    return metadata


def encode_clip(clip: Clip, sampling: Sampling, by_folder: bool) -> list[Record | Skipped | Walk]:
    """Encode a clip, or an archive's clips. A bare Walk is one whose folder is empty."""
    cv2.setNumThreads(1)
    outcomes: list[Record | Skipped | Walk] = []
    for inner in clips_within(clip):
        if isinstance(inner, Skipped):
            outcomes.append(inner)
        elif inner.walk is None and not (by_folder and (inner.form != "images" or len(inner.files) > 1)):
            outcomes.append(Skipped(inner.path, f"its name gives no walk: {NAMING}"))
        elif inner.walk and inner.form == "empty":
            outcomes.append(inner.walk)
        else:
            walk, skipped = read_clip(inner, sampling)
            outcomes += skipped
            if walk:
                packed, count = zlib.compress(walk.silhouettes.tobytes(), 1), len(walk.silhouettes)
                indices = walk.frame_indices.tolist()
                outcomes.append(
                    Record(inner.walk or UNNAMED, inner.path, walk.kind, walk.frames, indices, packed, count)
                )
    return outcomes


@dataclass
class _Tally:
    naming: Naming
    kind: InputKind | None = None
    silhouettes: int = 0
    walks: dict[Walk, tuple[str, str]] = field(default_factory=dict)
    unnamed: set[str] = field(default_factory=set)
    empty: set[Walk] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)

    def admit(self, outcome: Record | Skipped | Walk) -> Record | None:
        """Count an outcome, and return it if it is a record to write."""
        if isinstance(outcome, Skipped):
            self.skipped.append(outcome)
            return None
        if isinstance(outcome, Walk):
            self.empty.add(outcome)
            return None
        content = digest(*outcome.frames, outcome.silhouettes)
        if outcome.walk == UNNAMED:
            if content in self.unnamed:
                return None  # A copy under another name, which could end up on both sides of a split.
            named = self.naming.walk_of(outcome.path, None)
            if isinstance(named, Skipped):
                return self.admit(named)
            self.unnamed.add(content)
            outcome = replace(outcome, walk=named)
        if outcome.walk in self.walks:
            first_content, first_path = self.walks[outcome.walk]
            if content != first_content:
                raise GaitError(
                    f"{first_path} and {outcome.path} both hold walk {outcome.walk}, and differ: remove one"
                )
            return None  # An archive beside its unpacked copy.
        if self.kind not in (None, outcome.kind):
            _, other = next(iter(self.walks.values()))
            raise GaitError(f"{other} is {self.kind} but {outcome.path} is {outcome.kind}: convert each kind apart")
        self.kind = outcome.kind
        self.walks[outcome.walk] = content, outcome.path
        self.silhouettes += outcome.silhouette_count
        return outcome

    def missing(self) -> list[Walk]:
        """List the gaps in the grid of subjects, takes and views, other than the walks that were skipped."""
        if self.unnamed:
            return []
        accounted = {*self.walks, *(fault.walk for fault in self.skipped if fault.walk)}
        seen = accounted | self.empty
        grid = product(
            {walk.subject for walk in seen},
            {(walk.condition, walk.take) for walk in seen},
            {walk.view for walk in seen},
        )
        return sorted({Walk(subject, *take, view) for subject, take, view in grid} - accounted)

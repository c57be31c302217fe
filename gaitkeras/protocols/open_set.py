"""The standard protocol's run: train on some people, embed the others, and report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gaitkeras._support.console import progress, say
from gaitkeras._support.files import digest
from gaitkeras.datasets.demo import demo_data
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.walk_store import WalkStore
from gaitkeras.encoder.job import Job
from gaitkeras.encoder.stored import StoredEncoder
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.retrieval import Trials, mean_silhouette
from gaitkeras.evaluation.subjects import SubjectSplit, listed
from gaitkeras.reporting.results import Results
from gaitkeras.reporting.retrieval import NOT_STANDARD, sections
from gaitkeras.training.run_folder import claim, default_folder
from gaitkeras.walks import VIEWS, Walk

ENCODER_FOLDER = "encoder"
# The second is about CASIA-B's.
SYNTHETIC_TRAIN_SHARE, OWN_TRAIN_SHARE = 0.5, 0.6


@dataclass(frozen=True)
class OpenSetRun:
    data: Path
    metadata: Metadata
    asked: SubjectSplit
    split: SubjectSplit
    trials: Trials
    own_split: bool

    @classmethod
    def plan(
        cls, data: Path | str | None, split_file: Path | str | None, validate: bool, model: Path | str | None = None
    ) -> "OpenSetRun":
        folder = demo_data(subjects=4) if data is None else Path(data)
        metadata = Metadata.load(folder)
        present = sorted({walk.subject for walk in metadata.walks})
        standard = SubjectSplit.standard()
        is_casia_b = len((standard.validation() if validate else standard).within(present).test) >= 2
        if split_file:
            asked = SubjectSplit.read(Path(split_file))
        elif metadata.synthetic:
            asked = SubjectSplit.of(present, SYNTHETIC_TRAIN_SHARE)
        elif is_casia_b:
            asked = standard
        else:
            asked = SubjectSplit.of(present, OWN_TRAIN_SHARE)
            seen = StoredEncoder.load(model).training["subjects"] if model and not validate else present
            if len(unseen := sorted(set(present) - set(seen))) >= 2:
                asked = SubjectSplit((), tuple(unseen))
        asked = asked.validation() if validate else asked
        split = asked.within(present)
        if len(split.test) < 2:
            raise GaitError(
                f"{folder} has under two of the test subjects ({listed(asked.test)}): "
                f"name some of its own ({listed(present)}) with --split"
            )
        trials = Trials([walk for walk in metadata.walks if walk.subject in split.test], own_data=not is_casia_b)
        return cls(folder, metadata, asked, split, trials, own_split=bool(split_file))

    def train_and_score(
        self, out: Path | str | None, steps: int | None, lr: float | None, batch_size: int | None, seed: int
    ) -> Results:
        walks = [walk for walk in self.metadata.walks if walk.subject in self.split.train]
        job = Job(walks, self.metadata.content, self.metadata.synthetic, None, steps, lr, batch_size, seed)
        folder, identity = self._place(out, job.identity)
        with claim(folder, identity):
            say(f"Running in {folder}")
            encoder = job.run(folder / ENCODER_FOLDER, lambda: WalkStore.of_records(self.data, self.metadata, walks))
            return self._report(encoder, folder)

    def score(self, model: Path | str, out: Path | str | None) -> Results:
        encoder = StoredEncoder.load(model)
        # Other data may have other people under the same names, but only if the user chose the split.
        is_same_data = encoder.training["data"] == self.metadata.content or not self.own_split
        if is_same_data and (seen := self._seen_by(encoder)):
            raise GaitError(
                f"the encoder {model} was trained on test subjects ({listed(seen)}): score it on others, with --split"
            )
        folder, identity = self._place(out, {"data": self.metadata.content, "fingerprint": encoder.fingerprint})
        with claim(folder, identity):
            return self._report(encoder, folder)

    def _place(self, out: Path | str | None, settings: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
        identity = {**settings, "protocol": "standard_protocol"}
        identity["splits"] = digest(settings.get("splits"), self.split.test)
        label = "standard_protocol" + "-synthetic" * self.metadata.synthetic
        return Path(out or default_folder(label, identity)), identity

    def _report(self, encoder: StoredEncoder, folder: Path) -> Results:
        from gaitkeras.datasets.records import read_silhouettes
        from gaitkeras.encoder.embedder import Embedder

        embedder, walks = Embedder(encoder), self.trials.walks
        found: dict[Walk, tuple[np.ndarray, np.ndarray]] = {}
        for walk, frames in progress(read_silhouettes(self.data, walks), "Embedding", len(walks), "walk"):
            found[walk] = embedder(frames), mean_silhouette(frames)
        embeddings, means = (np.stack([found[walk][part] for walk in walks]) for part in (0, 1))
        scores = {"encoder": self.trials.score(embeddings), "mean silhouette": self.trials.score(means)}
        synthetic = self.metadata.synthetic or encoder.training["synthetic"]
        results = Results(folder, sections(scores, self._description(encoder), self._notes(encoder), folder, synthetic))
        results.save()
        return results

    def _description(self, encoder: StoredEncoder) -> str:
        return (
            f"The encoder ({encoder.fingerprint[:8]}) trained on {len(encoder.training['subjects'])} subjects, and is "
            f"tested on {len(self.trials.walks):,} walks of {len(self.split.test)} others ({listed(self.split.test)}). "
            f"{self.trials.rule}"
        )

    def _seen_by(self, encoder: StoredEncoder) -> set[str]:
        is_same_kind = encoder.training["synthetic"] == self.metadata.synthetic
        return set(encoder.training["subjects"]) & set(self.split.test) if is_same_kind else set()

    def _notes(self, encoder: StoredEncoder) -> list[str]:
        notes = self.metadata.notes
        if seen := self._seen_by(encoder):
            notes.append(f"The encoder trained on subjects called {listed(seen)}: if they are these, it is no test.")
        left_out = {walk.subject for walk in self.metadata.walks} - set(self.asked.test)
        if left_out and not (self.asked.train or self.own_split):
            notes.append(f"Left out, as the encoder trained on subjects of these names: {listed(left_out)}.")
        if absent := set(self.asked.test) - set(self.split.test):
            notes.append(f"The data lacks test subjects {listed(absent)}.")
        views = sorted({walk.view for walk in self.trials.walks})
        if self.metadata.synthetic or self.split.test != SubjectSplit.standard().test or views != list(VIEWS):
            notes.append(
                f"{NOT_STANDARD}, so no published figure compares: it has {len(self.split.test)} subjects "
                f"and {len(views)} of the {len(VIEWS)} views. Fewer people are easier to tell apart."
            )
        return [*notes, *self.trials.notes]

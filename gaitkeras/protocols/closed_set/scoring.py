"""A run's stored predictions as rows of results, beside what the paper got."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gaitkeras.errors import GaitError
from gaitkeras.evaluation.classification import score
from gaitkeras.protocols.closed_set.definition import Definition
from gaitkeras.protocols.closed_set.plan import Plan, PlannedFit
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.reporting.csv_files import read_predictions
from gaitkeras.reporting.results import Section
from gaitkeras.reporting.tables import METRICS, NOT_RUN, PAPER, summary
from gaitkeras.vit.presets import BACKBONES

INPUT_DIFFERS = (
    "The paper's columns are not the same test: it read RGB video, which shows clothes and faces; "
    "this run read silhouettes."
)
WHOLE_WALKS = (
    "The encoder answers once for a whole walk, so every accuracy here is per walk. "
    "The paper's columns, if any, are its best ViT's, per frame."
)


def section_of(
    protocol: Definition,
    plan: Plan,
    settings: Settings,
    options: Mapping[str, Any],
    outcome: tuple[Path, str] | str,
) -> Section:
    """`outcome` is a finished run's folder and precision, or the reason why it could not run."""
    folder, precision = (None, "") if isinstance(outcome, str) else outcome
    metadata, family = plan.metadata, settings.family
    kind = "silhouette" if family.reads_walks else metadata.input_kind
    context = {"protocol": protocol.name, "model": settings.model, "training": settings.training, "lr": settings.lr}
    source = {
        "input": kind,
        "precision": precision,
        "synthetic": metadata.synthetic,
        "status": "done" if folder else NOT_RUN,
        "note": " ".join(plan.notes),
    }
    rows = pd.DataFrame(
        {**context, **row, **_published(protocol, settings, fit.name, row["test_set"]), **source}
        for fit in plan.fits
        for row in _rows(fit, folder)
    ).astype(dict.fromkeys([*METRICS, *PAPER], float))
    notes = [f"Not run: {outcome}."] if isinstance(outcome, str) else []
    if family.reads_walks:
        notes.append(WHOLE_WALKS)
    if kind == "silhouette" and rows["paper_test_accuracy"].notna().any():
        notes.append(INPUT_DIFFERS)
    chosen = [f"{name.replace('_', ' ')} {value}" for name, value in options.items() if name != "views"]
    sampled = f"{metadata.sampling.frames} {metadata.input_kind} frames a walk ({metadata.sampling.method} sampling)"
    facts = [
        "whole walks" if family.reads_walks else sampled,
        *chosen,
        f"{settings.epoch_count} epochs at batch {settings.batch_size}",
        f"seed {settings.seed}" if settings.seeds == 1 else f"{settings.seeds} seeds",
        *([f"weights {settings.weights or BACKBONES[settings.model].weights}"] if family.pretrained else []),
        *([precision] if precision else []),
    ]
    heading = protocol.name.replace("_", " ").capitalize()
    return Section(
        title=f"{heading}: {settings.model}, {settings.training}, rate {settings.lr:g}",
        description=f"{protocol.description} Settings: {'; '.join(facts)}.",
        table=summary(rows),
        notes=[*notes, *plan.notes],
        rows=rows,
        folder=folder,
        fit_folders=[fit.folder for fit in plan.fits if folder and fit.seed == settings.seed],
    )


def _rows(fit: PlannedFit, run: Path | None) -> Iterator[dict[str, Any]]:
    def views(rows: pd.DataFrame) -> int | str:
        angles = sorted(set(rows["view"]))
        return int(angles[0]) if len(angles) == 1 else "/".join(map(str, angles))

    planned = dict(list(fit.table.groupby("set", sort=False)))
    train_view = views(planned.pop("train"))
    stored = _predictions(fit, run / fit.folder) if run else {}
    for name, rows in planned.items():
        scores = score(stored["train"], stored[name]) if stored else dict.fromkeys(METRICS)
        place = {"fit": fit.name, "seed": fit.seed, "target": fit.target, "train_view": train_view}
        yield {**place, "view": views(rows), "test_set": name, **scores}


def _predictions(fit: PlannedFit, folder: Path) -> dict[str, pd.DataFrame]:
    damage = GaitError(f"the predictions in {folder} were changed or damaged: delete that folder and run again")
    try:
        table = pd.concat(read_predictions(folder / name) for name in ("train_predictions.csv", "predictions.csv"))
        # A spreadsheet that saves the file again turns subject 001 into 1.
        whole = table["subject"].tolist() == fit.table["subject"].tolist() and table["loss"].dtype.kind in "fi"
    except (FileNotFoundError, ValueError, KeyError) as error:
        raise damage from error
    if not whole:
        raise damage
    return {str(name): rows for name, rows in table.groupby("set")}


def _published(protocol: Definition, settings: Settings, fit: str, test_set: str) -> dict[str, float | None]:
    keys = [(settings.model, rate, fit, test_set) for rate in (settings.lr, None)]
    figures = next((protocol.published[key] for key in keys if key in protocol.published), (None, None))
    if not settings.family.in_paper:
        rivals = [pair for key, pair in protocol.published.items() if key[2:] == (fit, test_set)]
        figures = max(rivals, key=lambda pair: pair[1], default=(None, None))
    return dict(zip(PAPER, figures, strict=True))

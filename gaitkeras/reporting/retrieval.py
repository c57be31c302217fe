"""The standard protocol's scores as tables and pictures, beside the published ones."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE
from gaitkeras.evaluation.retrieval import CROSS_VIEW, Scores
from gaitkeras.reporting import plots
from gaitkeras.reporting.csv_files import write_csv
from gaitkeras.reporting.results import Section

TITLES = {"rank1": "Rank-1 %", "rank5": "Rank-5 %", "mAP": "mAP %", "EER": "EER %"}
METHOD = (
    "A probe's nearest walks give its answers. Each figure is the mean "
    "over the pairs of views; the equal error rate is over pairs of walks. Brackets hold 95% intervals that resample "
    "the probes' subjects."
)


def sections(
    scores: Mapping[str, Scores],
    description: str,
    notes: list[str],
    published: Mapping[str, Mapping[str, float]],
    folder: Path,
    synthetic: bool,
) -> list[Section]:
    """Write the pictures and the detailed CSV files, and return the report's sections.

    The first model in `scores` is ours. `published` is empty unless the test is the one that its figures come from.
    """
    notes = list(dict.fromkeys([SYNTHETIC_NOTICE] * synthetic + notes))

    def stacked(part: str) -> pd.DataFrame:
        tables = {model: getattr(found, part) for model, found in scores.items()}
        return pd.concat(tables, names=["model"]).reset_index("model").assign(synthetic=synthetic)

    rows, cells, roc = stacked("rows"), stacked("cells"), stacked("roc")
    rows = rows.sort_values("views", kind="stable").assign(note=" ".join(notes))
    write_csv(cells, folder / "views.csv")
    write_csv(roc, folder / "roc.csv")
    kind, ours = rows["views"].iloc[0], next(iter(scores))
    plots.roc(roc[roc["views"] == kind], folder / "roc.png", synthetic)
    lines = [
        {"Model": row["model"], "Views": row["views"], "Test set": row["test_set"]}
        | {
            title: f"{row[name]:.1f}\n({row[f'{name}_low']:.1f}–{row[f'{name}_high']:.1f})"
            for name, title in TITLES.items()
        }
        for row in rows.to_dict("records")
    ]
    pictures = {f"ROC over {kind} pairs": folder / "roc.png"}
    parts = [
        Section("Standard protocol", f"{description} {METHOD}", pd.DataFrame(lines), notes, rows, pictures=pictures)
    ]
    if published:
        parts.append(_beside_published(rows[rows["views"] == CROSS_VIEW], published))
    for name, table in cells[cells["model"] == ours].groupby("test_set", sort=False):
        grid = table.pivot(index="view", columns="gallery_view", values="rank1")
        picture = folder / f"views-{len(parts)}.png"
        plots.view_grid(grid, str(name), picture, synthetic)
        text = grid.map("{:.1f}".format).rename(columns="{}°".format, index="{}°".format)
        parts.append(
            Section(
                f"Rank-1 % by view: {name}",
                "A row for each probe view, and a column for each gallery view.",
                text.rename_axis(index="Probe", columns=None).reset_index(),
                [SYNTHETIC_NOTICE] * synthetic,
                pictures={f"{name} by view": picture},
                printed=False,
            )
        )
    return parts


def _beside_published(rows: pd.DataFrame, published: Mapping[str, Mapping[str, float]]) -> Section:
    theirs = pd.DataFrame.from_dict(dict(published), "index")
    ours = rows.pivot(index="model", columns="test_set", values="rank1").reindex(columns=theirs.columns)
    table = pd.concat([ours, theirs]).map("{:.1f}".format)
    description = f"Cross-view rank-1 %. The last {len(theirs)} are published figures, and were not run here."
    return Section("Beside the field", description, table.rename_axis(index="Model", columns=None).reset_index(), [])

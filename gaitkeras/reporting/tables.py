"""Rows of results as a table for people, in plain text, Markdown and LaTeX."""

import re

import pandas as pd
from tabulate import tabulate

NOT_RUN = "not run"
METRICS = {
    "train_accuracy": "Train %",
    "test_accuracy": "Test %",
    "train_loss": "Train loss",
    "test_loss": "Test loss",
    "walk_accuracy": "Per walk %",
    "balanced_accuracy": "Balanced %",
    "majority_baseline": "Majority %",
}
PAPER = {"paper_train_accuracy": "Paper (RGB) train %", "paper_test_accuracy": "Paper (RGB) test %"}
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "°": r"$^\circ$", "±": r"$\pm$", "×": r"$\times$", "–": "--"},
}


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """Return text cells, a row for each fit and test set: the mean and spread over seeds, then the interval."""
    lines = []
    for (fit, view, test_set), seeds in rows.groupby(["fit", "view", "test_set"], sort=False):
        lines.append({"Fit": fit, "View": f"{view}°", "Test set": test_set, **_cells(seeds, intervals=True)})
    if rows["fit"].nunique() > 1 and rows["test_set"].nunique() == 1:
        means = rows.groupby("seed")[[*METRICS, *PAPER]].agg(lambda values: values.mean(skipna=False))
        lines.append({"Fit": "mean", "View": "mean", "Test set": rows["test_set"].iloc[0], **_cells(means, False)})
    table = pd.DataFrame(lines)
    needless = [title for column, title in PAPER.items() if rows[column].isna().all()]
    if not table.duplicated(["View", "Test set"]).any():
        needless.append("Fit")
    if (rows["test_set"] == "test").all():
        needless.append("Test set")
    return table.drop(columns=needless)


def _cells(seeds: pd.DataFrame, intervals: bool) -> dict[str, str]:
    cells = {}
    for column, title in METRICS.items():
        values, digits = seeds[column], 3 if column.endswith("loss") else 1
        if values.isna().all():
            cells[title] = NOT_RUN
            continue
        cells[title] = f"{values.mean():.{digits}f}" + (f" ± {values.std():.{digits}f}" if len(values) > 1 else "")
        if intervals and column.endswith("accuracy"):
            cells[title] += f"\n({seeds[f'{column}_low'].mean():.1f}–{seeds[f'{column}_high'].mean():.1f})"
    published = seeds.iloc[0]
    return cells | {
        title: "–" if pd.isna(published[name]) else f"{published[name]:.2f}" for name, title in PAPER.items()
    }


def one_line(table: pd.DataFrame) -> pd.DataFrame:
    return table.replace("\n", " ", regex=True)


def as_text(table: pd.DataFrame) -> str:
    headers = [re.sub(r"(?<=\)) | (?=loss)|(?<=\w\w\w\w\w\w) (?=%)", "\n", title) for title in table.columns]
    return tabulate(table.values.tolist(), headers, stralign="right", disable_numparse=True)


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text)


def escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def as_markdown(table: pd.DataFrame) -> str:
    cells = one_line(table).map(escape_markdown).values.tolist()
    return tabulate(cells, list(table.columns), "pipe", stralign="right", disable_numparse=True)


def as_latex(table: pd.DataFrame) -> str:
    cells, headers = one_line(table).map(escape_latex).values.tolist(), list(map(escape_latex, table.columns))
    return tabulate(cells, headers, "latex_raw", stralign="right", disable_numparse=True)

"""CSV files in which users' text stays text, in a spreadsheet and when read back."""

from pathlib import Path

import pandas as pd

from gaitkeras._support.files import write_text

# A spreadsheet would run these as formulas. The apostrophe is here too, so that reading can undo it.
_NEEDS_APOSTROPHE = r"^([=+\-@\t\r'])"
_TEXT_COLUMNS = ("subject", "condition", "set", "label", "predicted", "walk_predicted")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    safe = table.replace(_NEEDS_APOSTROPHE, r"'\1", regex=True)
    write_text(path, safe.to_csv(index=False, float_format="%.6g", lineterminator="\n"), private=True)


def read_predictions(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False)
    return table.replace("^'", "", regex=True)

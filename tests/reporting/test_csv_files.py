"""Users' text in CSV files."""

import pandas as pd

from gaitkeras.reporting.csv_files import read_predictions, write_csv


def test_names_stay_text_in_a_spreadsheet_and_come_back_unchanged(tmp_path):
    names = ["=1+1", "@a", "'quoted", "-x", "007", "NA", "李明"]
    write_csv(pd.DataFrame({"subject": names}), tmp_path / "table.csv")
    assert not any(line[0] in "=@-" for line in (tmp_path / "table.csv").read_text("utf-8").splitlines())
    assert read_predictions(tmp_path / "table.csv")["subject"].tolist() == names

"""The results of one or more runs, and the files that present them."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd

from gaitkeras import __version__
from gaitkeras._support.files import write_text
from gaitkeras.datasets.metadata import SYNTHETIC_NOTICE
from gaitkeras.media.sources import SYNTHETIC_MARK
from gaitkeras.reporting import plots, tables
from gaitkeras.reporting.csv_files import write_csv


@dataclass(frozen=True)
class Section:
    """One table with its context. A protocol's section also has its rows, and the folder of its pictures."""

    title: str
    description: str
    table: pd.DataFrame
    notes: list[str]
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    folder: Path | None = None
    fit_folders: Sequence[str] = ()
    pictures: Mapping[str, Path] = field(default_factory=dict)
    printed: bool = True


@dataclass(frozen=True)
class Results:
    """What an experiment found. Printing it gives the tables that its command prints.

    Args:
        folder: The run's folder, which holds `report.html` and `results.csv`.
        sections: The report's tables, each with its title, description and notes.

    Example:
        >>> results = angle_sweep.PROTOCOL.run(data="data", views=[0])
        >>> results.table[["view", "test_accuracy"]]
    """

    folder: Path
    sections: list[Section]

    @property
    def table(self) -> pd.DataFrame:
        """The rows of `results.csv`."""
        return pd.concat([section.rows for section in self.sections if len(section.rows)], ignore_index=True)

    @property
    def synthetic(self) -> bool:
        """Whether the figures come from drawn walkers, and so say nothing about real people."""
        return any(SYNTHETIC_NOTICE in section.notes for section in self.sections)

    def __str__(self) -> str:
        shown = [part for part in self.sections if part.printed]
        parts = ["\n".join([part.title, "", tables.as_text(part.table), *part.notes]) for part in shown]
        return "\n\n".join([*parts, f"Report: {self.folder / 'report.html'}"])

    def save(self) -> None:
        """Write the report and the tables into the folder. They show people, so they are their owner's alone."""
        markdown, latex, stacked = [], [], []
        for section in self.sections:
            notes = map(tables.escape_markdown, section.notes)
            markdown += [f"## {tables.escape_markdown(section.title)}", tables.as_markdown(section.table), *notes]
            caption = tables.escape_latex(" ".join([f"{section.title}.", *section.notes]))
            latex.append(f"\\begin{{table}}\n\\caption{{{caption}}}\n{tables.as_latex(section.table)}\n\\end{{table}}")
            stacked.append(tables.one_line(section.table).assign(Table=section.title, Notes=" ".join(section.notes)))
            if section.folder == self.folder:
                plots.accuracy_bars(section.rows, self.folder / plots.ACCURACY, self.synthetic)
        if self.synthetic:
            write_text(self.folder / SYNTHETIC_MARK, SYNTHETIC_NOTICE + "\n")
        write_text(self.folder / "tables.md", "\n\n".join(markdown) + "\n", private=True)
        write_text(self.folder / "tables.tex", "\n\n".join(latex) + "\n", private=True)
        write_csv(pd.concat(stacked), self.folder / "tables.csv")
        write_text(self.folder / "report.html", self._html(), private=True)
        write_csv(self.table, self.folder / "results.csv")

    def _html(self) -> str:
        pages = jinja2.Environment(loader=jinja2.PackageLoader("gaitkeras.reporting", "."), autoescape=True)
        pages.filters["embedded"] = lambda path: "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
        notice = SYNTHETIC_NOTICE if self.synthetic else None
        return pages.get_template("report.html").render(
            sections=self.sections, synthetic=notice, plots=plots, version=__version__
        )

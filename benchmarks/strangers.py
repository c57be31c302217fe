"""How often the enrolled are named, and strangers too, by gallery size; and accuracy by walk length.

    python -m benchmarks.strangers --data DATA [--plot docs/strangers.png]

It uses CASIA-B's test subjects, with nm-01 to nm-04 enrolled at one view, and nm-05 and nm-06 as probes.
"""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gaitkeras._support.command import Parser, command
from gaitkeras.datasets.casia_b import CASIA_B
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.evaluation.retrieval import Trials
from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE, threshold
from gaitkeras.walks import GALLERY_TAKES

SIZES, LENGTHS, DRAWS = (1, 2, 3, 5, 10, 25, 40), (5, 10, 20, 30), 10


def open_set_rates(
    vectors: np.ndarray, gallery: pd.DataFrame, probes: pd.DataFrame, size: int, trained_on: int, draws: int = 100
) -> dict[str, float]:
    """Enrol `size` people at random, many times. The tables are indexed by their walks' rows in `vectors`."""
    best = pd.DataFrame(vectors[gallery.index] @ vectors[probes.index].T).groupby(gallery["subject"].to_numpy()).max()
    random, outcomes = np.random.default_rng(0), []
    for _ in range(draws):
        enrolled = best.iloc[random.choice(len(best), size, replace=False)]
        people = enrolled.index.tolist()
        for subject, scores in zip(probes["subject"].tolist(), enrolled.to_numpy().T, strict=True):
            is_named = scores.max() >= threshold(np.sort(scores)[:-1], FALSE_ACCEPT_RATE, trained_on)
            outcomes.append((subject in people, is_named, people[scores.argmax()] == subject))
    known, named, right = np.array(outcomes).T
    return {
        "named rightly": 100 * (named & right)[known].mean(),
        "named wrongly": 100 * (named & ~right)[known].mean(),
        "strangers named": 100 * named[~known].mean(),
    }


def by_gallery_size(walks: pd.DataFrame, vectors: np.ndarray, trained_on: int) -> pd.DataFrame:
    enrolled, rows = walks["take"] <= GALLERY_TAKES, []
    for size in (size for size in SIZES if size < walks["subject"].nunique()):
        for view, gallery in walks[enrolled].groupby("view"):
            for apart in (0, 36):
                probes = walks[~enrolled & (abs(walks["view"] - view) == apart)]
                if len(probes):
                    rates = open_set_rates(vectors, gallery, probes, size, trained_on, DRAWS)
                    rows.append({"apart": apart, "enrolled": size, "view": view, **rates})
    return pd.DataFrame(rows)


def plot(rates: pd.DataFrame, path: Path) -> None:
    figure = Figure((8, 3.2), layout="constrained")
    missed, strangers = figure.subplots(1, 2)
    for apart, rows in rates.groupby("apart"):
        line = rows.droplevel("apart")
        missed.plot(100 - line["named rightly"], marker="o", label=f"{apart}° from the enrolled view")
        strangers.plot(line["strangers named"], marker="o")
    strangers.axhline(100 * FALSE_ACCEPT_RATE, color="k", linestyle="dashed", label="the aim")
    for axes, title in ((missed, "Enrolled people not named rightly, %"), (strangers, "Strangers named, %")):
        axes.set(title=title, xlabel="people enrolled", ylim=(0, None))
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model")
    parser.add_argument("--validate", action="store_true", help="use subjects 063–074")
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()
    with command():
        from gaitkeras.datasets.records import read_silhouettes

        embed, split = load_embedder(given.model), CASIA_B.split
        tested = (split.validation() if given.validate else split).test
        wanted = [walk for walk in Metadata.load(given.data).walks if walk.subject in tested and walk.condition == "nm"]
        walks, vectors = [], {length: [] for length in (*LENGTHS, "whole")}
        for walk, frames in read_silhouettes(given.data, wanted):
            walks.append(walk)
            vectors["whole"].append(whole := embed(frames))
            for length in LENGTHS:
                middle = frames[max(len(frames) - length, 0) // 2 :][:length]
                vectors[length].append(whole if walk.take <= GALLERY_TAKES else embed(middle))
        for length, rows in vectors.items():
            scores = Trials(walks, CASIA_B.gallery(walks)).score(np.stack(rows)).rows
            print(f"Probe frames: {length}; rank-1:", scores.set_index("views")["rank1"].round(1).to_dict())
        rates = by_gallery_size(pd.DataFrame(map(asdict, walks)), np.stack(vectors["whole"]), embed.calibration.people)
        means = rates.drop(columns="view").groupby(["apart", "enrolled"]).mean()
        print(means.round(2), rates[rates["enrolled"] == 25].round(1).to_string(index=False), sep="\n")
        if given.plot:
            plot(means, given.plot)


if __name__ == "__main__":
    main()

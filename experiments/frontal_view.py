"""Name people from the front: one fit on four normal walks each, tested plain, with a bag and with a coat.

    python -m experiments.frontal_view --data DATA

It shares the angle sweep's features at 0°. docs/results.md has the table.
"""

from collections.abc import Iterator, Sequence

import pandas as pd

from gaitkeras import Protocol, Split
from gaitkeras.evaluation.splits import at_view
from gaitkeras.walks import GALLERY_TAKES

# Test accuracy. The paper names no rate for these runs.
PAPER = {"vit-b16": {"NM": 98.51, "BG": 98.43, "CL": 33.20}, "vit-l32": {"NM": 96.27, "BG": 89.98, "CL": 42.09}}


def splits(frames: pd.DataFrame, seed: int, views: Sequence[int]) -> Iterator[Split]:
    for view in dict.fromkeys(views):
        rows = at_view(frames, view)
        gallery = (rows["condition"] == "nm") & (rows["take"] <= GALLERY_TAKES)
        probes = {name: rows[~gallery & (rows["condition"] == name.lower())] for name in ("NM", "BG", "CL")}
        yield Split(f"view-{view:03d}", "subject", rows[gallery], probes)


PROTOCOL = Protocol(
    "frontal_view",
    splits,
    "Names subjects. Trains on nm-01 to nm-04; tests on nm-05/06 (NM), with a bag (BG) and with a coat (CL).",
    options={"views": (0,)},
    published={
        (model, None, "view-000", name): (100.0, test) for model, row in PAPER.items() for name, test in row.items()
    },
)

if __name__ == "__main__":
    PROTOCOL.main()

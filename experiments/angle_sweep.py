"""The paper's main job: tell normal walks from those with a bag or a coat, at each of four views.

    python -m experiments.angle_sweep --lr 1e-3 --data DATA

The ViT reads about 30,000 frames once; later runs reuse them. docs/results.md has the table and the time.
"""

from collections.abc import Iterator, Sequence

import pandas as pd

from gaitkeras import Protocol, Split, hold_out
from gaitkeras.evaluation.splits import at_view

VIEWS = (0, 18, 36, 54)
# Train and test accuracy at each view.
PAPER: dict[tuple[str, float], list[tuple[float | None, float]]] = {
    ("vit-b16", 1e-3): [(93.40, 91.47), (89.91, 86.80), (89.22, 86.28), (88.95, 83.43)],
    ("vit-b16", 1e-4): [(89.98, 87.86), (82.93, 81.15), (81.20, 79.33), (82.60, 78.84)],
    ("vit-l32", 1e-3): [(96.33, 94.02), (90.96, 87.64), (89.94, 86.69), (89.38, 83.12)],
    ("vit-l32", 1e-4): [(92.25, 90.75), (None, 90.69), (None, 83.52), (None, 80.23)],
}


def splits(frames: pd.DataFrame, seed: int, views: Sequence[int], split_by: str, target: str) -> Iterator[Split]:
    for view in dict.fromkeys(views):
        train, test = hold_out(at_view(frames, view), target, seed, by=split_by)
        # Its own name keeps the subject task from being set beside the paper's figures.
        name = f"view-{view:03d}" if target == "condition" else f"view-{view:03d}-{target}"
        yield Split(name, target, train, {"test": test})


PROTOCOL = Protocol(
    "angle_sweep",
    splits,
    "Trains on 70% of one view and tests on the other 30%. The classes are the walking conditions "
    "(nm: normal, bg: bag, cl: coat), not the people, unless the target is subject.",
    options={"views": VIEWS, "split_by": "walk", "target": "condition"},
    published={
        (model, rate, f"view-{view:03d}", "test"): figures
        for (model, rate), row in PAPER.items()
        for view, figures in zip(VIEWS, row, strict=True)
    },
)

if __name__ == "__main__":
    PROTOCOL.main()

"""Name people from a view that the classifier has never seen: by default, from the front to the back.

    python -m experiments.cross_view --data DATA [--train-view 0 --test-view 180]

docs/results.md has the table.
"""

from collections.abc import Iterator

import pandas as pd

from gaitkeras import Protocol, Split, hold_out
from gaitkeras.evaluation.splits import at_view, other_takes

# Test accuracy. The paper names no rate for these runs.
PAPER = {"vit-b16": 38.95, "vit-l32": 38.84}


def splits(frames: pd.DataFrame, seed: int, train_view: int, test_view: int) -> Iterator[Split]:
    train, _ = hold_out(at_view(frames, train_view), "subject", seed)
    test = other_takes(at_view(frames, test_view), train)
    yield Split(f"view-{train_view:03d}-to-{test_view:03d}", "subject", train, {"test": test})


PROTOCOL = Protocol(
    "cross_view",
    splits,
    "Names subjects. Trains on 70% of each one's takes at one view, and tests on their other takes at another.",
    options={"train_view": 0, "test_view": 180},
    published={(model, None, "view-000-to-180", "test"): (100.0, test) for model, test in PAPER.items()},
)

if __name__ == "__main__":
    PROTOCOL.main()

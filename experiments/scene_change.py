"""Name people from video frames, and see how much of the score is their clothes and the background.

    python -m experiments.scene_change --data DATA

DATA's conditions are its scenes. docs/results.md has the table for KTH.
"""

from collections.abc import Iterator

import pandas as pd

from gaitkeras import Protocol, Split, hold_out


def splits(frames: pd.DataFrame, seed: int) -> Iterator[Split]:
    for unit in ("frame", "walk"):
        train, test = hold_out(frames, "subject", seed, by=unit)
        yield Split(f"by-{unit}", "subject", train, {"test": test})
    first, *others = sorted(set(frames["condition"]))
    by_scene = {scene: frames[frames["condition"] == scene] for scene in others}
    yield Split("by-scene", "subject", frames[frames["condition"] == first], by_scene)


PROTOCOL = Protocol(
    "scene_change",
    splits,
    "Names subjects. Splits 70:30 by frame and by walk, and then trains on the first condition, which stands for a "
    "scene, and tests on each of the others.",
)

if __name__ == "__main__":
    PROTOCOL.main()

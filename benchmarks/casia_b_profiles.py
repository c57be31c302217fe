"""The profiles by which a part of CASIA-B is recognised, and the figures behind their tolerance.

python -m benchmarks.casia_b_profiles --data DATA [--write]

DATA must be all of CASIA-B. `--write` replaces the packaged table with its profiles.
"""

from pathlib import Path

import numpy as np

from gaitkeras._support.command import Parser, command
from gaitkeras.datasets.casia_b import ALL_TAKES, PARTS_OF_A_PIXEL, PROFILES_FILE, SUBJECTS, place_of
from gaitkeras.datasets.metadata import Metadata
from gaitkeras.datasets.profiles import BANDS, agree, difference, profile
from gaitkeras.walks import VIEWS

# The ways in which another copy may hold a walk.
COPIES = {
    "whole": lambda frames: frames,
    "black and white, at every second frame": lambda frames: np.uint8(255) * (frames[::2] > 127),
    "its first 30 frames": lambda frames: frames[:30],
}
# Each share of subsets comes from this many draws of people and of one view.
DRAWS = 2000


def share_recognised(found: np.ndarray, known: np.ndarray, people: int, renamed: bool) -> float:
    """Draw four takes of a few people at one view, and compare them with their own profiles or with other people's."""
    random, outcomes = np.random.default_rng(0), []
    for _ in range(DRAWS):
        drawn, view = random.choice(len(SUBJECTS), 2 * people, replace=False), random.integers(len(VIEWS))
        ours, theirs = found[drawn[:people], :4, view], known[drawn[people:] if renamed else drawn[:people], :4, view]
        present = ours.any(-1) & theirs.any(-1)
        outcomes.append(agree(ours[present], theirs[present], people))
    return 100 * float(np.mean(outcomes))


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--write", action="store_true")
    given = parser.parse_args()
    with command():
        from gaitkeras.datasets.records import read_silhouettes

        tables = {name: np.zeros((len(SUBJECTS), len(ALL_TAKES), len(VIEWS), BANDS)) for name in COPIES}
        for walk, frames in read_silhouettes(given.data, Metadata.load(given.data).walks):
            for name, copy in COPIES.items():
                tables[name][place_of(walk)] = profile(copy(frames))
        if given.write:
            np.save(PROFILES_FILE, np.round(tables["whole"] * PARTS_OF_A_PIXEL).astype(np.uint8))
        known = np.load(PROFILES_FILE) / PARTS_OF_A_PIXEL
        present = known.any(-1)
        cases = [(name, table, False) for name, table in tables.items()] + [("other people", tables["whole"], True)]
        for name, table, renamed in cases:
            median = difference((np.roll(table, 1, 0) if renamed else table)[present], known[present])
            shares = {people: round(share_recognised(table, known, people, renamed), 1) for people in (2, 4, 12)}
            print(f"{name}: median difference {100 * median:.1f}%; % recognised, by people: {shares}")


if __name__ == "__main__":
    main()

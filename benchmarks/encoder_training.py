"""The time in which the encoder reaches an accuracy, beside the same network under plain `model.fit` with Adam.

    python -m benchmarks.encoder_training --data DATA [--steps N]

Subjects 001–062 of CASIA-B train. All the walks of 063–074 at four views are scored. The baseline has the same batches,
loss and schedule, in float32. Its steps are doubled until it is as accurate, or has had eight times as many.
"""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.baselines import OURS, embedder_of, fit_of
from benchmarks.measuring import timed
from gaitkeras._support.command import Parser, command, count
from gaitkeras.datasets.casia_b import CASIA_B
from gaitkeras.datasets.data_set import DataSet
from gaitkeras.datasets.labelled import opened_data
from gaitkeras.encoder.architecture import architecture_of
from gaitkeras.encoder.graph import exported
from gaitkeras.encoder.job import Choices
from gaitkeras.encoder.recipe import SCRATCH_RATE
from gaitkeras.evaluation.retrieval import Trials
from gaitkeras.evaluation.rules import normal_takes
from gaitkeras.training.onednn import prefer_onednn

if TYPE_CHECKING:
    from gaitkeras.encoder.fitting import EncoderFit

SCORED_VIEWS = (0, 54, 90, 144)
# The whitening is measured on one training walk in this many.
MEASURED_EVERY = 13
MULTIPLES = (2, 4, 8)


def rank1(fit: EncoderFit, data: DataSet) -> float:
    """Return the cross-view rank-1, averaged over the three conditions."""
    from gaitkeras.encoder.weights import assign

    design, sampler = fit.network.design, fit.sampler
    places = np.arange(0, len(sampler.labels), MEASURED_EVERY)
    assign(
        fit.network, architecture_of(design).measure(fit.network, sampler.walks.subset(places), sampler.labels[places])
    )
    tested = CASIA_B.split.validation().test
    walks = [walk for walk in data.walks if walk.subject in tested and walk.view in SCORED_VIEWS]
    vectors = np.stack(list(map(embedder_of(fit, design, exported(design)), data.store(walks))))
    return Trials(walks, normal_takes(walks)).score(vectors).rows.query("views == 'cross view'")["rank1"].mean()


def trained(data: DataSet, steps: int, is_plain: bool) -> float:
    import keras

    from gaitkeras.training.schedule import Trapezoid

    fit = fit_of(data, Choices(steps, architecture=OURS))
    if is_plain:
        learner, fit.learner.precision = fit.learner, "float32"
        adam = keras.optimizers.Adam(Trapezoid(SCRATCH_RATE, steps))
        learner.compile(adam, learner.proxy_loss, metrics=[learner.accuracy])
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = timed(lambda: fit.run(Path(folder)))
    accuracy = rank1(fit, data)
    print(f"{'Adam' if is_plain else 'Ours'}, {steps} steps: rank-1 {accuracy:.1f} in {seconds:.0f} s", flush=True)
    return accuracy


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="CASIA-B, converted or not")
    parser.add_argument("--steps", type=count, default=200)
    given = parser.parse_args()
    prefer_onednn()
    with command(), opened_data(given.data) as data:
        reached = trained(data, given.steps, is_plain=False)
        for multiple in MULTIPLES:
            if trained(data, multiple * given.steps, is_plain=True) >= reached:
                break


if __name__ == "__main__":
    main()

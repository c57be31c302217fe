"""The whole paper: every protocol for both backbones at both rates, their cost, and one report.

    python -m experiments.paper --data DATA

The runs share their features, and the same command goes on from wherever it stopped.
"""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments import angle_sweep, complexity, cross_view, frontal_view
from gaitkeras._support.command import Parser, command
from gaitkeras._support.console import say
from gaitkeras.errors import GaitError, WeightsUnavailable
from gaitkeras.protocols.closed_set.options import SETTING_DEFAULTS, add_model_options, add_options, weights_by_model
from gaitkeras.protocols.closed_set.protocol import Protocol
from gaitkeras.protocols.closed_set.settings import IDENTITY_DEFAULTS, Settings
from gaitkeras.training.run_folder import RUN_FILE, RunIdentity, stored_settings

if TYPE_CHECKING:
    from gaitkeras.protocols.closed_set.runner import Run
    from gaitkeras.reporting.results import Results, Section

RATES = (1e-3, 1e-4)
PROTOCOLS = (angle_sweep.PROTOCOL, frontal_view.PROTOCOL, cross_view.PROTOCOL)
OPTIONS = {**angle_sweep.PROTOCOL.options, **cross_view.PROTOCOL.options}


def run(weights: Mapping[str, str | None], rates: Sequence[float] = RATES, **given: Any) -> Results:
    """Run everything for each model in `weights`. One whose weights cannot be had is marked as not run."""
    from gaitkeras.protocols.closed_set.runner import Run
    from gaitkeras.reporting.results import Results

    if not weights or not len(rates):
        raise GaitError("there is nothing to run: give at least one model and one rate")
    chosen = {name: given.pop(name, default) for name, default in OPTIONS.items()}
    shared = Settings(**{"export": False, **given})
    runs = {
        model: [
            Run(protocol, replace(shared, model=model, weights=source, lr=rate), _options(protocol, chosen))
            for protocol in PROTOCOLS
            for rate in dict.fromkeys(rates)
        ]
        for model, source in weights.items()
    }
    metadata = next(iter(runs.values()))[0].plan.metadata
    settings = {
        "data": metadata.content,
        "models": list(weights),
        "lr": rates,
        "epochs": shared.epoch_count,
        **{
            name: getattr(shared, name)
            for name in ("batch_size", "finetune", "backbone_lr", "precision", "seed", "seeds", "resolution")
        },
        "width": shared.cropped_width,
        "silhouette_recipe": shared.takes_recipe(metadata.input_kind),
        **chosen,
    }
    identity, folder = _placed(RunIdentity("paper", settings, IDENTITY_DEFAULTS), shared.out, metadata.synthetic)
    with identity.claim(folder):
        sections = [section for model, planned in runs.items() for section in _run_model(planned, folder / model)]
        gc.collect()  # The last backbone, before another process loads one.
        results = Results(folder, [*sections, *complexity.run(weights, folder / "complexity").sections])
        results.save()
    return results


def _placed(identity: RunIdentity, out: Path | str | None, synthetic: bool) -> tuple[RunIdentity, Path]:
    """Return the identity and the folder of a run, or those of the same run as release 0.3.1 began it.

    That release left the resolution out of the whole paper's identity, and kept it only in each protocol's.
    """
    older = replace(identity, settings={**identity.settings, "resolution": None})
    folder = older.folder(out, "paper", synthetic)
    if (folder / RUN_FILE).is_file() and "resolution" not in stored_settings(folder):
        begun = {stored_settings(file.parent).get("resolution") for file in folder.glob(f"*/*/{RUN_FILE}")}
        if begun == {identity.settings["resolution"]}:
            return older, folder
    return identity, identity.folder(out, "paper", synthetic)


def _options(protocol: Protocol, chosen: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a protocol's options. The frontal view keeps its own, as --views is meant for the angle sweep."""
    return protocol.options if protocol is frontal_view.PROTOCOL else {name: chosen[name] for name in protocol.options}


def _run_model(runs: Sequence[Run], folder: Path) -> list[Section]:
    from gaitkeras.vit.pretrained import Pretrained

    try:
        pretrained = Pretrained.load(runs[0].settings.model, runs[0].settings.weights)
    except WeightsUnavailable as error:
        # Finished results must not be replaced by "not run" just because the network is down today.
        if folder.exists():
            raise
        say(f"Skipping {folder.name}: {error}")
        return [run.not_run(str(error)) for run in runs]
    return [run.execute(pretrained, folder / f"{run.protocol.name}-lr{run.settings.lr:g}").sections[0] for run in runs]


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(description="Runs every protocol of the paper for each backbone and rate, and writes one report.")
    defaults = {name: value for name, value in SETTING_DEFAULTS.items() if name not in ("model", "weights")}
    add_model_options(parser)
    add_options(parser, {**defaults, "lr": RATES, "export": False, **OPTIONS}, several=["lr"])
    given = vars(parser.parse_args(argv))
    with command():
        results = run(weights_by_model(given.pop("model"), given.pop("weights")), given.pop("lr"), **given)
        print(results)
        unfinished = results.table.query("status != 'done'")["model"].unique()
        if len(unfinished):
            raise GaitError(
                f"{', '.join(unfinished)} not run, for want of weights: add --weights {unfinished[0]}=FOLDER"
            )


if __name__ == "__main__":
    main()

"""Bringing each fit of a plan to its end: trained, scored, drawn and exported."""

import gc
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from gaitkeras.console import say
from gaitkeras.data.decoding import decode_frames
from gaitkeras.data.records import EncodedWalks
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.metrics import predictions_table
from gaitkeras.evaluation.splits import walks_of
from gaitkeras.export import export_classifier
from gaitkeras.files import remove_partial
from gaitkeras.kernels.calibration import calibration_frames
from gaitkeras.kernels.extractor import has_gpu
from gaitkeras.models.attention import attention_maps
from gaitkeras.models.card import ModelCard
from gaitkeras.models.classifier import classifier_layers, trained_part
from gaitkeras.models.pretrained import Pretrained
from gaitkeras.models.vit import rebuild
from gaitkeras.reporting import plots
from gaitkeras.reporting.csv_files import write_csv
from gaitkeras.training import fit_folder
from gaitkeras.training.fit import CHECKPOINT_FILE, Fit
from gaitkeras.training.inputs import InputStore
from gaitkeras.training.plan import Plan, PlannedFit
from gaitkeras.training.precision import choose_precision, training_policy
from gaitkeras.training.settings import Settings

SHOWN_FRAMES = 3


class Trainer:
    def __init__(self, plan: Plan, settings: Settings, pretrained: Pretrained) -> None:
        blocks = pretrained.backbone.num_layers
        if isinstance(settings.finetune, int) and settings.finetune > blocks:
            raise GaitError(
                f"--finetune {settings.finetune} is more than the {blocks} blocks there are: use --finetune all"
            )
        if has_gpu():
            tf.config.experimental.enable_op_determinism()
        self.plan, self.settings, self.pretrained = plan, settings, pretrained
        self.kind, self.backbone_rate = plan.metadata.input_kind, settings.backbone_rate(blocks)
        self.calibration = calibration_frames(plan.data, plan.metadata)
        # The same two walks for every seed and rate, so that the check is cached with the features.
        view = plan.fits[0].table["view"][0]
        at_view = [walk for walk in plan.metadata.walks if walk.view == view]
        probe = EncodedWalks(plan.data, frozenset([at_view[0], at_view[-1]]))
        self.precision = choose_precision(settings, pretrained, self.calibration, probe)

    @property
    def recipe(self) -> dict[str, Any]:
        """What decides a fit's outcome, besides its split and seed."""
        return {
            "data": self.plan.metadata.content,
            "fingerprint": self.pretrained.fingerprint,
            "lr": self.settings.lr,
            "finetune": self.settings.finetune,
            "epochs": self.settings.epoch_count,
            "batch_size": self.settings.batch_size,
            "backbone_lr": self.backbone_rate,
            "precision": self.precision,
        }

    def complete(self, run: Path, about: dict[str, Any]) -> None:
        plan, settings = self.plan, self.settings
        pending = [fit for fit in plan.fits if not (run / fit.folder / fit_folder.FIT_FILE).exists()]
        if pending:
            walks = EncodedWalks(plan.data, frozenset(walk for fit in pending for walk in walks_of(fit.table)))
            frames = plan.metadata.sampling.frames
            store = InputStore(walks, frames, self.pretrained, self.precision, self.calibration, settings.finetune)
        for number, fit in enumerate(plan.fits, 1):
            folder = run / fit.folder
            remove_partial(folder)
            done = (folder / fit_folder.FIT_FILE).exists()
            say(f"Fit {number} of {len(plan.fits)}, {fit.folder}{': already finished' if done else ''}.")
            if not done:
                self._train(fit, store, folder, about)
            (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
            if settings.export and fit.seed == settings.seed and not (folder / "saved_model").exists():
                card = ModelCard(fit.classes, self.kind, plan.metadata.sampling, plan.metadata.synthetic)
                export_classifier(fit_folder.restore(folder, self.pretrained), card, folder / "saved_model")
            # A fine-tuned backbone and its graphs sit in reference cycles, and are large.
            gc.collect()

    def _train(self, planned: PlannedFit, store: InputStore, folder: Path, about: dict[str, Any]) -> None:
        settings, metadata, table = self.settings, self.plan.metadata, planned.table
        backbone = self.pretrained.backbone
        if settings.finetune:
            backbone = rebuild(backbone, training_policy(self.precision))
        layers = classifier_layers(backbone, len(planned.classes), planned.seed)
        trained = trained_part(layers, settings.finetune)
        if store.level == "frames":
            for layer in layers[: -len(trained)]:
                layer.trainable = False
        running = layers if store.level == "frames" else trained
        fit = Fit(running, store.inputs(table), table, planned.classes, settings, planned.seed)
        history = pd.DataFrame(fit.train(folder, self.backbone_rate))
        predictions = predictions_table(table, fit.logits(np.arange(len(table))), planned.classes)
        tested = predictions[predictions["set"] != "train"]

        fit_folder.save_weights(folder, trained)
        tables = {"split": table, "history": history, "predictions": tested}
        for name, rows in {**tables, "train_predictions": predictions.drop(tested.index)}.items():
            write_csv(rows.assign(synthetic=metadata.synthetic), folder / f"{name}.csv")
        plots.curves(history, folder, metadata.synthetic)
        if planned.seed == settings.seed:
            plots.confusion(tested, planned.classes, folder, metadata.synthetic)
            self._draw_attention(layers[:-1], tested, folder)
        source = {"input_kind": self.kind, "sampling": asdict(metadata.sampling), "synthetic": metadata.synthetic}
        model = {"model": settings.model, "weights": settings.weights, "trained_from": store.level}
        task = {"seed": planned.seed, "target": planned.target, "classes": planned.classes}
        fit_folder.finish(folder, {**about, **model, **self.recipe, **source, **task})

    def _draw_attention(self, stages: list[Any], tested: pd.DataFrame, folder: Path) -> None:
        """Show test frames chosen without regard to the answer: one for each condition where possible."""
        shuffled = tested.sample(frac=1, random_state=0)
        shown = shuffled.iloc[np.argsort(shuffled.groupby("condition").cumcount(), kind="stable")[:SHOWN_FRAMES]]
        walks = walks_of(shown)
        encoded = dict(EncodedWalks(self.plan.data, frozenset(walks)))
        frames = decode_frames(
            [encoded[walk][frame] for walk, frame in zip(walks, shown["frame"], strict=True)]
        ).numpy()
        captions = [f"{walk}\nanswer: {answer}" for walk, answer in zip(walks, shown["predicted"], strict=True)]
        plots.attention(frames, attention_maps(stages, frames), captions, folder, self.plan.metadata.synthetic)

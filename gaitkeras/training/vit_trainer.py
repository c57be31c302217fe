"""A protocol's fits for a ViT."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from gaitkeras.data.decoding import decode_frames
from gaitkeras.data.records import EncodedWalks
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.splits import walks_of
from gaitkeras.export import export_classifier
from gaitkeras.kernels.calibration import calibration_frames
from gaitkeras.kernels.extractor import has_gpu
from gaitkeras.models.attention import attention_maps
from gaitkeras.models.card import ModelCard
from gaitkeras.models.classifier import classifier_layers, trained_part
from gaitkeras.models.pretrained import Pretrained
from gaitkeras.models.vit import rebuild
from gaitkeras.reporting import plots
from gaitkeras.training import fit_folder
from gaitkeras.training.fit import Fit
from gaitkeras.training.inputs import InputStore
from gaitkeras.training.plan import Plan, PlannedFit
from gaitkeras.training.precision import choose_precision, training_policy
from gaitkeras.training.settings import Settings
from gaitkeras.training.trainer import Trained, Trainer

SHOWN_FRAMES = 3


class VitTrainer(Trainer):
    def __init__(self, plan: Plan, settings: Settings, pretrained: Pretrained) -> None:
        blocks = pretrained.backbone.num_layers
        if isinstance(settings.finetune, int) and settings.finetune > blocks:
            raise GaitError(
                f"--finetune {settings.finetune} is more than the {blocks} blocks there are: use --finetune all"
            )
        if has_gpu():
            tf.config.experimental.enable_op_determinism()
        self.plan, self.settings, self.pretrained = plan, settings, pretrained
        self._inputs: InputStore | None = None
        self.backbone_rate = settings.backbone_rate(blocks)
        self.calibration = calibration_frames(plan.data, plan.metadata)
        # The same two walks for every seed and rate, so that the check is cached with the features.
        view = plan.fits[0].table["view"][0]
        at_view = [walk for walk in plan.metadata.walks if walk.view == view]
        probe = EncodedWalks(plan.data, frozenset([at_view[0], at_view[-1]]))
        self.precision = choose_precision(settings, pretrained, self.calibration, probe)

    @property
    def recipe(self) -> dict[str, Any]:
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

    def export(self, folder: Path, card: ModelCard) -> None:
        export_classifier(fit_folder.restore(folder, self.pretrained), card, folder / "saved_model")

    def train(self, planned: PlannedFit, pending: list[PlannedFit], folder: Path) -> Trained:
        settings, table = self.settings, planned.table
        if self._inputs is None:
            walks = EncodedWalks(self.plan.data, frozenset(walk for fit in pending for walk in walks_of(fit.table)))
            frames = self.plan.metadata.sampling.frames
            self._inputs = InputStore(
                walks, frames, self.pretrained, self.precision, self.calibration, settings.finetune
            )
        store = self._inputs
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
        history = fit.train(folder, self.backbone_rate)
        logits = fit.logits(np.arange(len(table)))
        if planned.seed == settings.seed:
            answered = table.assign(predicted=np.array(planned.classes)[logits.argmax(axis=1)])
            self._draw_attention(layers[:-1], answered[answered["set"] != "train"], folder)
        return Trained(trained, history, logits, {"weights": settings.weights, "trained_from": store.level})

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

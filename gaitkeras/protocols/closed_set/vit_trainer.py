"""A protocol's fits for a ViT."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaitkeras.datasets.decoding import decode_frames
from gaitkeras.datasets.records import EncodedWalks
from gaitkeras.errors import GaitError
from gaitkeras.evaluation.splits import walks_of
from gaitkeras.protocols.closed_set.plan import Plan, PlannedFit
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.protocols.closed_set.trainer import Trained, Trainer
from gaitkeras.reporting import plots
from gaitkeras.serving import fit_folder
from gaitkeras.training.devices import make_repeatable, strategy_for
from gaitkeras.vit.attention import attention_maps
from gaitkeras.vit.classifier import classifier_layers, stages_for, trained_part
from gaitkeras.vit.finetune import Fit, FitSettings
from gaitkeras.vit.inputs import InputStore
from gaitkeras.vit.precision import choose_kernel, training_policy
from gaitkeras.vit.pretrained import Pretrained

# The report shows where the ViT looks in this many test frames.
SHOWN_FRAMES = 3


class VitTrainer(Trainer):
    def __init__(self, plan: Plan, settings: Settings, pretrained: Pretrained) -> None:
        blocks = pretrained.backbone.num_layers
        if isinstance(settings.finetune, int) and settings.finetune > blocks:
            raise GaitError(
                f"--finetune {settings.finetune} is more than the {blocks} blocks there are: use --finetune all"
            )
        patch = pretrained.backbone.patch_size[0]
        for name, pixels in (("resolution", settings.resolution), ("width", settings.width)):
            if pixels and pixels % patch:
                raise GaitError(f"--{name} {pixels} is not whole patches: give a multiple of {patch}")
        make_repeatable()
        self.plan, self.settings, self.pretrained = plan, settings, pretrained
        self._inputs: InputStore | None = None
        self.backbone_rate = settings.backbone_rate(blocks)
        view = plan.fits[0].table["view"][0]
        self.precision, self.calibration = choose_kernel(
            settings.precision,
            settings.finetune,
            pretrained,
            plan.data,
            plan.metadata,
            view,
            bool(settings.cropped_width),
        )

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
            "resolution": self.settings.resolution,
            "width": self.settings.cropped_width,
        }

    def finished(self, folder: Path) -> Any:
        return fit_folder.restore(folder, lambda model, weights: self.pretrained)

    def train(self, planned: PlannedFit, pending: list[PlannedFit], folder: Path) -> Trained:
        settings, table = self.settings, planned.table
        if self._inputs is None:
            walks = EncodedWalks(self.plan.data, frozenset(walk for fit in pending for walk in walks_of(fit.table)))
            frames = self.plan.metadata.sampling.frames
            self._inputs = InputStore(
                walks, frames, self.pretrained, self.precision, self.calibration, settings.finetune
            )
        store = self._inputs
        backbone, inputs = self.pretrained.backbone, store.inputs(table)
        with strategy_for(settings.finetune, settings.batch_size).scope():
            stages = stages_for(
                backbone, settings.finetune, training_policy(self.precision), settings.resolution, settings.width
            )
            layers = classifier_layers(stages, len(planned.classes), planned.seed)
            trained = trained_part(layers, settings.finetune)
            if store.level == "frames":
                for layer in layers[: -len(trained)]:
                    layer.trainable = False
            running = layers if store.level == "frames" else trained
            chosen = FitSettings(
                settings.lr,
                self.backbone_rate,
                settings.epoch_count,
                settings.batch_size,
                planned.seed,
                settings.tensorboard,
            )
            fit = Fit(running, inputs, table, planned.classes, chosen)
            history = fit.train(folder)
        logits = fit.final_logits()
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

"""The one runner of protocols: plan, train what is unfinished, export, report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitkeras._support.console import say
from gaitkeras.errors import GaitError, needs_extra
from gaitkeras.protocols.closed_set.plan import Plan
from gaitkeras.protocols.closed_set.protocol import Protocol
from gaitkeras.protocols.closed_set.scoring import section_of
from gaitkeras.protocols.closed_set.settings import Settings
from gaitkeras.reporting.results import Results, Section
from gaitkeras.training.onednn import prefer_onednn
from gaitkeras.training.run_folder import claim, default_folder
from gaitkeras.vit.presets import ENCODER

if TYPE_CHECKING:
    from gaitkeras.protocols.closed_set.trainer import Trainer
    from gaitkeras.vit.pretrained import Pretrained


class Run:
    """Making one checks the data and the splits; only `execute` loads TensorFlow or writes anything."""

    def __init__(self, protocol: Protocol, settings: Settings, options: Mapping[str, Any]) -> None:
        if settings.tensorboard:
            needs_extra("--tensorboard", "tensorboard", "tensorboard")
        if settings.backbone_lr and not settings.finetune:
            raise GaitError("--backbone-lr has no effect on a frozen backbone: add --finetune")
        self.protocol, self.settings, self.options = protocol, settings, options
        self.plan = Plan.make(protocol, settings, options)

    def execute(self, pretrained: "Pretrained | None" = None, folder: Path | None = None) -> Results:
        trainer = self._trainer(pretrained)
        settings = trainer.settings
        identity = {
            "protocol": self.protocol.name,
            "model": settings.model,
            **trainer.recipe,
            "seed": settings.seed,
            "seeds": settings.seeds,
            **self.options,
            "splits": self.plan.splits_digest,
        }
        label = f"{self.protocol.name}-{settings.model}-lr{settings.lr:g}" + "-synthetic" * self.plan.metadata.synthetic
        folder = folder or Path(settings.out or default_folder(label, identity))
        with claim(folder, identity):
            say(f"Running in {folder}")
            trainer.complete(folder, {"protocol": self.protocol.name, "options": dict(self.options)})
            section = section_of(self.protocol, self.plan, settings, self.options, (folder, trainer.precision))
            results = Results(folder, [section])
            results.save()
        return results

    def _trainer(self, pretrained: "Pretrained | None") -> "Trainer":
        if self.settings.model == ENCODER or self.settings.finetune:
            prefer_onednn()
        if self.settings.model == ENCODER:
            from gaitkeras.protocols.closed_set.encoder_trainer import EncoderTrainer

            return EncoderTrainer(self.plan, self.settings)
        from gaitkeras.protocols.closed_set.vit_trainer import VitTrainer
        from gaitkeras.vit.pretrained import Pretrained

        pretrained = pretrained or Pretrained.load(self.settings.model, self.settings.weights)
        return VitTrainer(
            self.plan, replace(self.settings, model=pretrained.name, weights=pretrained.weights), pretrained
        )

    def not_run(self, reason: str) -> Section:
        return section_of(self.protocol, self.plan, self.settings, self.options, reason)

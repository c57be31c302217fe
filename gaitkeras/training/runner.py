"""The one runner of protocols: plan, train what is unfinished, export, report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitkeras.console import say
from gaitkeras.errors import GaitError, needs_extra
from gaitkeras.fitting.onednn import prefer_onednn
from gaitkeras.fitting.run_folder import claim, default_folder
from gaitkeras.models.catalogue import ENCODER
from gaitkeras.reporting.results import Results, Section
from gaitkeras.training.plan import Plan
from gaitkeras.training.protocol import Protocol
from gaitkeras.training.scoring import section_of
from gaitkeras.training.settings import Settings

if TYPE_CHECKING:
    from gaitkeras.models.pretrained import Pretrained
    from gaitkeras.training.trainer import Trainer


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
            from gaitkeras.training.encoder_trainer import EncoderTrainer

            return EncoderTrainer(self.plan, self.settings)
        from gaitkeras.models.pretrained import Pretrained
        from gaitkeras.training.vit_trainer import VitTrainer

        pretrained = pretrained or Pretrained.load(self.settings.model, self.settings.weights)
        return VitTrainer(
            self.plan, replace(self.settings, model=pretrained.name, weights=pretrained.weights), pretrained
        )

    def not_run(self, reason: str) -> Section:
        return section_of(self.protocol, self.plan, self.settings, self.options, reason)

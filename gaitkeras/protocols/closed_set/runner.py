"""The one runner of protocols: plan, train what is unfinished, export, report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitkeras._support.console import say
from gaitkeras._support.loading import large_imports
from gaitkeras.errors import GaitError, needs_extra
from gaitkeras.protocols.closed_set.definition import Definition
from gaitkeras.protocols.closed_set.families import VIT, WALK_ENCODER
from gaitkeras.protocols.closed_set.plan import Plan
from gaitkeras.protocols.closed_set.scoring import section_of
from gaitkeras.protocols.closed_set.settings import IDENTITY_DEFAULTS, Settings
from gaitkeras.reporting.results import Results, Section
from gaitkeras.training.onednn import prefer_onednn
from gaitkeras.training.run_folder import RunIdentity

if TYPE_CHECKING:
    from gaitkeras.protocols.closed_set.trainer import Trainer
    from gaitkeras.vit.pretrained import Pretrained


def _vit_trainer(plan: Plan, settings: Settings, pretrained: Pretrained | None) -> Trainer:
    if settings.finetune:
        prefer_onednn()
    with large_imports():
        from gaitkeras.protocols.closed_set.vit_trainer import VitTrainer
        from gaitkeras.vit.pretrained import Pretrained

    pretrained = Pretrained.load(settings.model, settings.weights) if pretrained is None else pretrained
    if settings.takes_recipe(plan.metadata.input_kind):
        settings = settings.with_recipe(pretrained.backbone.patch_size[0])
    return VitTrainer(plan, replace(settings, model=pretrained.name, weights=pretrained.weights), pretrained)


def _encoder_trainer(plan: Plan, settings: Settings, pretrained: Pretrained | None) -> Trainer:
    prefer_onednn()
    with large_imports():
        from gaitkeras.protocols.closed_set.encoder_trainer import EncoderTrainer

    return EncoderTrainer(plan, settings)


# Each family's trainer is imported only when it is needed, since that loads TensorFlow.
_TRAINERS = {VIT: _vit_trainer, WALK_ENCODER: _encoder_trainer}


class Run:
    """A protocol with its settings. Making one checks the splits; only `execute` loads TensorFlow or writes."""

    def __init__(self, protocol: Definition, settings: Settings, options: Mapping[str, Any]) -> None:
        if settings.tensorboard:
            needs_extra("--tensorboard", "tensorboard", "tensorboard")
        if settings.backbone_lr is not None and not settings.finetune:
            raise GaitError("--backbone-lr has no effect on a frozen backbone: add --finetune")
        self.protocol, self.settings, self.options = protocol, settings, options
        self.plan = Plan.make(protocol, settings, options)

    def execute(self, pretrained: Pretrained | None = None, folder: Path | None = None) -> Results:
        trainer = _TRAINERS[self.settings.family](self.plan, self.settings, pretrained)
        settings = trainer.settings
        chosen = {"model": settings.model, **trainer.recipe, "seed": settings.seed, "seeds": settings.seeds}
        identity = RunIdentity(
            self.protocol.name, {**chosen, **self.options, "splits": self.plan.splits_digest}, IDENTITY_DEFAULTS
        )
        if folder is None:
            label = f"{self.protocol.name}-{settings.model}-lr{settings.lr:g}"
            folder = identity.folder(settings.out, label, self.plan.metadata.synthetic)
        with identity.claim(folder):
            say(f"Running in {folder}")
            trainer.complete(folder, {"protocol": self.protocol.name, "options": dict(self.options)})
            section = section_of(self.protocol, self.plan, settings, self.options, (folder, trainer.precision))
            results = Results(folder, [section])
            results.save()
        return results

    def not_run(self, reason: str) -> Section:
        return section_of(self.protocol, self.plan, self.settings, self.options, reason)

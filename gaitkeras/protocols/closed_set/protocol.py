"""A protocol: who trains, who is tested, and what the paper got."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gaitkeras._support.command import Parser, command
from gaitkeras.protocols.closed_set.options import SETTING_DEFAULTS, add_options
from gaitkeras.protocols.closed_set.settings import Settings

if TYPE_CHECKING:
    from gaitkeras.evaluation.splits import Split
    from gaitkeras.reporting.results import Results

# (model, rate or None for any, fit, test set) to (train, test) accuracy on RGB video.
Published = Mapping[tuple[str, float | None, str, str], tuple[float | None, float]]


@dataclass(frozen=True)
class Protocol:
    """`splits(frames, seed, **options)` yields a Split for each fit. Each option becomes a flag."""

    name: str
    splits: Callable[..., Iterable["Split"]]
    description: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    published: Published = field(default_factory=dict)

    def run(self, **given: Any) -> "Results":
        """Run or resume the protocol. Takes the fields of Settings and this protocol's options."""
        from gaitkeras.protocols.closed_set.runner import Run

        options = {name: given.pop(name, default) for name, default in self.options.items()}
        return Run(self, Settings(**given), options).execute()

    def main(self, argv: Sequence[str] | None = None) -> None:
        """Run it as a command."""
        parser = Parser(description=self.description)
        add_options(parser, {**SETTING_DEFAULTS, **self.options})
        arguments = parser.parse_args(argv)
        with command():
            print(self.run(**vars(arguments)))

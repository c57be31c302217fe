"""Numbered parts of a job on Apache Beam. Its workers need gaitkeras, and the job's files at the same paths."""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import Any

from gaitkeras.errors import GaitError, needs_extra

# A function that runs once in each worker. It returns the function that does the part with a given number.
Start = Callable[[], Callable[[int], Any]]


def pipeline_options(arguments: Sequence[str]) -> Any:
    """Parse Beam's options. Beam would drop a misspelt one, so any that its parser does not know is refused."""
    needs_extra("Beam", "apache_beam", "beam")
    from apache_beam.options.pipeline_options import PipelineOptions

    def check(parser: ArgumentParser) -> None:
        if unknown := parser.parse_known_args(arguments)[1]:
            raise GaitError(f"`{' '.join(unknown)}` is an option of neither this command nor Beam: check its spelling")

    options = PipelineOptions(list(arguments))
    options.get_all_options(add_extra_args_fn=check)
    return options


def run_parts(start: Start, parts: int, options: Any) -> None:
    """Do each part on a worker. Beam may run a part twice, so a part must write its files whole."""
    import apache_beam as beam

    class Part(beam.DoFn):
        def setup(self) -> None:
            self.work = start()

        def process(self, number: int) -> None:
            self.work(number)

    try:
        with beam.Pipeline(options=options) as pipeline:
            pipeline | beam.Create(range(parts)) | beam.ParDo(Part())
    except Exception as error:  # Each runner fails with types of its own, which end with the worker's fault.
        cause = str(error).strip().rpartition("\n")[2][:300] or type(error).__name__
        raise GaitError(f"the Beam pipeline failed ({cause}): check its options, and its workers' logs") from error

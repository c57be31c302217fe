"""Numbered parts of a job on Apache Beam. Its workers need gaitkeras, and the job's files at the same paths."""

from collections.abc import Callable, Sequence
from typing import Any

from gaitkeras.errors import GaitError, needs_extra

# Runs once in each worker, and returns what does one part.
Start = Callable[[], Callable[[int], Any]]


def pipeline_options(arguments: Sequence[str]) -> Any:
    needs_extra("Beam", "apache_beam", "beam")
    from apache_beam.options.pipeline_options import PipelineOptions

    return PipelineOptions(list(arguments))


def run_parts(start: Start, parts: int, options: Any) -> None:
    """A part may be run twice, so it must write its files whole."""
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

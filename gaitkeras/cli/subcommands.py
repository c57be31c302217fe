"""What each subcommand does and prints. Each imports only what it needs."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

import gaitkeras
from gaitkeras.errors import GaitError


def enroll(given: Namespace) -> None:
    done = gaitkeras.enroll(given.name, *given.inputs, gallery=given.gallery, model=given.model, tracks=given.track)
    print(
        f"Enrolled {_walks(done.added)} of {given.name}"
        + f"; {done.already_there} already there" * bool(done.already_there)
    )


def identify(given: Namespace) -> None:
    from gaitkeras.recognition.api import each_match
    from gaitkeras.recognition.gallery import UNKNOWN

    matches = each_match(given.inputs, given.gallery, given.model, _rate(given), given.render)
    _print_each(matches, given.json, lambda it: f"{it.input}\t{it.track}\t{it.name or UNKNOWN}\t{it.score:.3f}")


def verify(given: Namespace) -> None:
    verdict = gaitkeras.verify(given.first, given.second, given.model, _rate(given))
    answer = "same person" if verdict.same else "no match"
    line = f"{answer}\tscore {verdict.score:.3f}\tthreshold {verdict.threshold:.3f}"
    print(json.dumps(asdict(verdict)) if given.json else line)


def list_people(given: Namespace) -> None:
    people = gaitkeras.Gallery(given.gallery).people()
    if given.json:
        print(json.dumps([{"name": name, "walks": walks} for name, walks in people.items()], indent=2))
    else:
        print("".join(f"{name}\t{_walks(walks)}\n" for name, walks in people.items()), end="")


def forget(given: Namespace) -> None:
    print(f"Erased {_walks(gaitkeras.Gallery(given.gallery).forget(given.name))} of {given.name}")


def embed(given: Namespace) -> None:
    from gaitkeras.recognition.embedding import embed_to_file

    written, faults = embed_to_file(given.inputs, given.out, given.model)
    print(f"Wrote {given.out}: {_walks(written)}")
    if faults:
        raise GaitError.of(faults)


def train(given: Namespace) -> None:
    start = None if given.from_scratch else given.start
    print(f"Wrote {gaitkeras.train(given.data, given.out, start, given.steps, given.lr, given.batch_size, given.seed)}")


def convert(given: Namespace) -> None:
    metadata = gaitkeras.convert(given.source, given.data, given.sampling, given.frames, given.beam)
    print(f"Wrote {given.data}: {metadata.summary()}")


def inspect(given: Namespace) -> None:
    from gaitkeras.reporting.inspection import unused_sheet

    print(gaitkeras.inspect(given.data, given.sheet or unused_sheet(given.data)))


def export(given: Namespace) -> None:
    print(f"Wrote {gaitkeras.export_model(given.model, given.format, given.out, given.weights)}")


def doctor(given: Namespace) -> None:
    print("\n".join(f"{name:<12} {found}" for name, found in gaitkeras.doctor().items()))


def predict(given: Namespace) -> None:
    from gaitkeras.serving.predict import each_prediction

    predictions = each_prediction(given.model, given.inputs)
    _print_each(predictions, given.json, lambda it: f"{it.input}\t{it.label}\t{it.probabilities[it.label]:.3f}")


def _print_each(outcomes: Iterable[Any], as_json: bool, line: Callable[[Any], str]) -> None:
    """Answer every input that can be read, then fail if any could not."""
    from gaitkeras.media.sources import Skipped

    answers, faults = [], []
    for outcome in outcomes:
        if isinstance(outcome, Skipped):
            faults.append(outcome)
        elif as_json:
            answers.append(asdict(outcome))
        else:
            print(line(outcome), flush=True)
    if as_json:
        print(json.dumps(answers, indent=2))
    if faults:
        raise GaitError.of(faults)


def _rate(given: Namespace) -> float:
    from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE

    return float(given.false_accept_rate or FALSE_ACCEPT_RATE)


def _walks(number: int) -> str:
    return f"{number:,} walk{'s' * (number != 1)}"

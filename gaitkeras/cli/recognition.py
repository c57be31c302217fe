"""The commands that read walks with an encoder: enroll, identify, verify and embed."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import gaitkeras
from gaitkeras._support.command import count, rate
from gaitkeras.cli.arguments import Commands, add_command, add_fps, add_gallery, add_inputs, add_model
from gaitkeras.cli.printing import counted_walks, print_results, print_row
from gaitkeras.errors import GaitError


def add_enroll(commands: Commands) -> None:
    parser = add_command(commands, "enroll", _enroll, "add a person's walks to a gallery")
    parser.add_argument("name", metavar="NAME")
    add_inputs(parser)
    add_gallery(parser)
    add_model(parser)
    parser.add_argument("--track", type=count, nargs="+", default=(), metavar="N", help="which of a clip's walks")


def _enroll(given: Namespace) -> None:
    done = gaitkeras.enroll(
        given.name, *given.inputs, gallery=given.gallery, model=given.model, tracks=given.track, fps=given.fps
    )
    repeats = f"; {done.already_there} already there" if done.already_there else ""
    print_row(f"Enrolled {counted_walks(done.added)} of {given.name}{repeats}")


def add_identify(commands: Commands) -> None:
    parser = add_command(commands, "identify", _identify, "name each walker, or say unknown")
    add_inputs(parser)
    add_gallery(parser)
    _add_decision(parser)
    parser.add_argument("--render", type=Path, metavar="OUT.mp4", help="write the video with boxes and names")


def _identify(given: Namespace) -> None:
    from gaitkeras.recognition.api import each_match
    from gaitkeras.recognition.gallery import UNKNOWN

    matches = each_match(given.inputs, given.gallery, given.model, _false_accept_rate(given), given.render, given.fps)
    print_results(
        matches,
        given.json,
        lambda it: (it.input, it.track, it.name or UNKNOWN, f"{it.score:.3f}", f"confidence {it.confidence:.1%}"),
    )


def add_verify(commands: Commands) -> None:
    parser = add_command(commands, "verify", _verify, "tell whether two walks are one person's")
    parser.add_argument("first", type=Path, metavar="A", help="one walk")
    parser.add_argument("second", type=Path, metavar="B", help="another")
    add_fps(parser)
    _add_decision(parser)


def _verify(given: Namespace) -> None:
    verdict = gaitkeras.verify(given.first, given.second, given.model, _false_accept_rate(given), given.fps)
    if given.json:
        print(json.dumps(asdict(verdict)))
    else:
        answer = "same person" if verdict.same else "no match"
        scores = f"score {verdict.score:.3f}", f"threshold {verdict.threshold:.3f}"
        print_row(answer, *scores, f"confidence {verdict.confidence:.1%}")


def add_embed(commands: Commands) -> None:
    parser = add_command(commands, "embed", _embed, "write a unit vector for each walk")
    add_inputs(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz", help="a new file, or earlier embeddings")
    add_model(parser)


def _embed(given: Namespace) -> None:
    from gaitkeras.recognition.embedding import embed_to_file

    written, faults = embed_to_file(given.inputs, given.out, given.model, given.fps)
    print_row(f"Wrote {given.out}: {counted_walks(written)}")
    if faults:
        raise GaitError.of(faults)


def _add_decision(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--false-accept-rate", type=rate, metavar="SHARE", help="how often a stranger may be accepted (default: 0.01)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _false_accept_rate(given: Namespace) -> float:
    from gaitkeras.recognition.threshold import FALSE_ACCEPT_RATE

    return float(given.false_accept_rate or FALSE_ACCEPT_RATE)

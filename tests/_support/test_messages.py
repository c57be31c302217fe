"""How errors and notes are worded and shown."""

import logging
import pickle

import pytest

from gaitkeras._support.command import command
from gaitkeras._support.console import progress, say
from gaitkeras.errors import GaitError, IncompleteResults, all_results
from gaitkeras.media.sources import Skipped


@pytest.fixture
def silenced():
    logger = logging.getLogger("gaitkeras")
    logger.setLevel(logging.WARNING)
    yield
    logger.setLevel(logging.INFO)


def failing_command(error):
    with command(any_backend=True):
        raise error


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("/runs/a is in use: choose another --out", "/runs/a is in use: choose another out="),
        ("leave out --weights, --batch-size and --precision", "leave out weights=, batch_size= and precision="),
        ("say which with --track (1: 0.0–1.2 s)", "say which with tracks= (1: 0.0–1.2 s)"),
        ("--finetune 13 is too many: use --finetune all", 'finetune=13 is too many: use finetune="all"'),
        ("use --from-scratch", "use start=None"),
    ],
)
def test_python_is_told_of_arguments(written, shown):
    assert str(GaitError(written)) == shown


@pytest.mark.parametrize(
    "message",
    [
        "`gaitkeras identify --render out.mp4` shows the rest",
        "clips/--out is damaged",
        "--out.mp4 is damaged",
        "a--b is damaged",
        "clips/hall --old take.mp4 is damaged",
        "hall --old take.mp4: it is damaged",
    ],
)
def test_paths_and_quoted_commands_are_not_reworded(message):
    assert str(GaitError(message)) == message


def test_only_the_reason_of_a_skipped_input_is_reworded():
    assert str(GaitError.of([Skipped("--out", "give --fps")])) == "--out: give fps="


def test_a_command_is_told_of_flags():
    with pytest.raises(SystemExit, match="^error: choose another --out$"):
        failing_command(GaitError("choose another --out"))


def test_a_name_cannot_add_a_line_to_an_error():
    with pytest.raises(SystemExit) as stop:
        failing_command(GaitError.of([Skipped("a\nerror: \x1b[2Jb\udce9", "damaged"), Skipped("c", "empty")]))
    assert stop.value.code == "error: a\\nerror: \\x1b[2Jb\\xe9: damaged\nerror: c: empty"


def test_results_survive_a_fault_that_ends_the_work():
    def outcomes():
        yield from (1, Skipped("a", "damaged"), 2)
        raise GaitError("the disk is full")

    with pytest.raises(IncompleteResults) as raised:
        all_results(outcomes())
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.results, error.faults) == ([1, 2], [Skipped("a", "damaged")])
    assert str(error) == "a: damaged\nthe disk is full"


def test_a_note_is_logged_and_shown_as_one_line(caplog, capsys):
    say("100% of a\nb")
    assert caplog.record_tuples == [("gaitkeras", logging.INFO, "100% of a\\nb")]
    assert capsys.readouterr().err == "100% of a\\nb\n"


def test_the_logger_silences_notes_and_bars(silenced, capsys, monkeypatch):
    monkeypatch.setattr("gaitkeras._support.console.LOG_INTERVAL", 0)
    say("a note")
    assert list(progress(range(3), "Counting", 3, "step")) == [0, 1, 2]
    assert capsys.readouterr().err == ""

"""The command that follows people without naming them: track."""

from argparse import Namespace
from pathlib import Path

from gaitkeras.cli.arguments import Commands, add_command, add_fps
from gaitkeras.cli.printing import print_results


def add_track(commands: Commands) -> None:
    parser = add_command(commands, "track", _track, "follow everybody in a video, and write their boxes")
    parser.add_argument("video", type=Path, metavar="VIDEO", help="a video, or a folder of its frames or masks")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to make")
    parser.add_argument("--masks", action="store_true", help="also write each person's mask in each frame")
    add_fps(parser)


def _track(given: Namespace) -> None:
    from gaitkeras.vision.track_files import write_tracks

    tracks = write_tracks(given.video, given.out, given.masks, given.fps)
    print_results(tracks, False, lambda it: (it.number, "{:.1f}–{:.1f} s".format(*it.seconds), it.problem or "a walk"))

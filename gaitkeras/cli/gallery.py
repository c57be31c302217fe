"""The commands that need only a gallery: list and forget."""

import json
from argparse import Namespace

import gaitkeras
from gaitkeras.cli.arguments import Commands, add_command, add_gallery
from gaitkeras.cli.printing import counted_walks, print_row


def add_list(commands: Commands) -> None:
    parser = add_command(commands, "list", _list, "list the people in a gallery")
    add_gallery(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON list")


def _list(given: Namespace) -> None:
    people = gaitkeras.Gallery(given.gallery).people()
    if given.json:
        print(json.dumps([{"name": name, "walks": walks} for name, walks in people.items()], indent=2))
    else:
        for name, walks in people.items():
            print_row(name, counted_walks(walks))


def add_forget(commands: Commands) -> None:
    parser = add_command(commands, "forget", _forget, "erase a person from a gallery")
    parser.add_argument("name", metavar="NAME")
    add_gallery(parser)


def _forget(given: Namespace) -> None:
    walks = gaitkeras.Gallery(given.gallery).forget(given.name)
    print_row(f"Erased {counted_walks(walks)} of {given.name}")

"""`shieldwall-pinball`: get a playfield to edit, and check it."""

import argparse
import sys
from pathlib import Path

from shieldwall._errors import UserError
from shieldwall._text import read_text
from shieldwall_apps.pinball._reading import STANDARD_TEXT, read_playfield


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("shieldwall-pinball", description="Make your own playfield.")
    actions = parser.add_subparsers(required=True)
    for name, action in (("copy", _copy), ("check", _check)):
        command = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        command.add_argument("file", metavar="FILE", type=Path)
        command.set_defaults(action=action)
    chosen = parser.parse_args(arguments)
    try:
        chosen.action(chosen.file.expanduser())
    except UserError as error:
        sys.exit(f"shieldwall: {error}")


def _copy(path: Path) -> None:
    """Write the standard playfield to a new file."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(STANDARD_TEXT)
    except FileExistsError:
        raise UserError(f"{path} exists already; choose another name") from None
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}") from None
    print(f"# Wrote {path}. To play it, add this to the config:")
    print(f'[apps.pinball]\nplayfield = "{path.resolve().as_posix()}"')


def _check(path: Path) -> None:
    """Name the first mistake in a playfield, if there is one."""
    playfield = read_playfield(read_text(path), str(path))
    print(f"{playfield.header.name} has {len(playfield.pieces)} pieces and no mistakes")

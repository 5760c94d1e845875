"""`shieldwall playfield`: get a pinball playfield to edit, and check it."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from shieldwall_server.api import UserError, read_text
from ._loader import PORTRAIT_TEXT, STANDARD_TEXT, read_playfield

playfield = Typer(help="Make a pinball playfield of your own.", no_args_is_help=True)
_File = Annotated[Path, Argument(metavar="FILE")]


@playfield.command()
def copy(
    file: _File,
    portrait: Annotated[bool, Option("--portrait", help="The one for a portrait table.")] = False,
) -> None:
    """Write the standard playfield to a new file."""
    file = file.expanduser()
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(PORTRAIT_TEXT if portrait else STANDARD_TEXT)
    except FileExistsError:
        raise UserError(f"{file} exists already; choose another name") from None
    except OSError as error:
        raise UserError(f"{file} cannot be written: {error.strerror}") from None
    print(f"# Wrote {file}. To play it, add this to the config:")
    print(f"[apps.pinball]\nplayfield = {json.dumps(str(file.resolve()), ensure_ascii=False)}")


@playfield.command()
def check(file: _File) -> None:
    """Name the first mistake in a playfield, if there is one."""
    pieces = read_playfield(read_text(file.expanduser()), str(file)).pieces
    print(f"{file} has {len(pieces)} pieces and no mistakes")

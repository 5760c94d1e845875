"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import SOURCE_FORMS, Config
from shieldwall._net.address import LOOPBACK, Address

EVERY_ADDRESS = "0.0.0.0"
_MAX_SECONDS = 1e12  # seconds


def _check_seed(seed: int | None) -> int | None:
    if seed is not None and not 0 <= seed <= 2**62:  # as a range, it would fill a column of --help
        raise BadParameter("it must be a whole number from 0 to 2^62")
    return seed


ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML config file.")]
BasePort = Annotated[
    int | None,
    Option(
        "--port",
        metavar="BASE",
        min=1024,
        max=65532,
        help="The first of the table's four ports (7460).",
    ),
]
Host = Annotated[str, Argument(metavar="[HOST]", help="The table's name or address.")]
HostFlag = Annotated[
    str, Option("--host", metavar="HOST", help="The table, if it is on another machine.")
]
KeyFile = Annotated[
    Path | None, Option("--key", metavar="FILE", help="The key of a table on another machine.")
]
Sources = Annotated[
    list[str] | None, Option("--source", metavar="SOURCE", help=f"{SOURCE_FORMS}. May be repeated.")
]
AppName = Annotated[str | None, Option("--app", metavar="NAME[:SCENE]", help="The app to run.")]
Seed = Annotated[
    int | None,
    Option(
        "--seed", metavar="N", callback=_check_seed, help="The seed of the app's random choices."
    ),
]
Record = Annotated[
    Path | None, Option("--record", metavar="FILE", help="Record all input to this file.")
]
RecordImages = Annotated[
    Path | None,
    Option("--record", metavar="FILE", help="Record the raw images, to be used as a SOURCE."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Let --record replace a file.")]
Resume = Annotated[bool, Option("--resume", help="Let --record add a file to those there.")]
Share = Annotated[
    str | None,
    Option(
        "--share",
        metavar="[ADDRESS]",
        help="Let other machines connect, on every address or on one. Playing needs the key.",
    ),
]
Fullscreen = Annotated[bool, Option("--fullscreen", help="Fill the screen.")]
Seconds = Annotated[
    float | None, Option("--seconds", metavar="N", min=0, help="Stop after this long.")
]
Screenshot = Annotated[
    Path | None, Option("--screenshot", metavar="FILE", help="Save the last picture, at exit.")
]
Start = Annotated[float, Option("--from", metavar="SECONDS", min=0, help="Begin here.")]
End = Annotated[float | None, Option("--to", metavar="SECONDS", min=0, help="End here.")]
Journal = Annotated[bool, Option("--journal", help="Keep recent input for `shieldwall mark`.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def address_of(config: Config, port: int | None, host: str = LOOPBACK) -> Address:
    if host.count(":") == 1 or "/" in host:
        raise UserError(
            f"{host!r} is not a host; give a bare name or address, and the port with --port"
        )
    return Address(host.strip("[]"), port or config.network.port)


def table_at(config: Config, port: int | None, host: str, key: Path | None) -> Address:
    return config.network.with_key(address_of(config, port, host), key)


def pixel_size(flag: str, size: str) -> tuple[int, int]:
    if not (pixels := re.fullmatch(r"([1-9]\d{1,3})[xX×]([1-9]\d{1,3})", size)):
        raise UserError(f"{flag} {size} is not a size; write it like 1280x720")
    return int(pixels[1]), int(pixels[2])


def check_span(start: float, end: float | None) -> None:
    if start > _MAX_SECONDS:
        raise UserError(f"--from {start:g} is past the end of any recording")
    if end is not None and not end > start:
        raise UserError(f"--to {end:g} must come after --from {start:g}")


def check_screenshot(path: Path | None) -> None:
    """Refuse a bad screenshot path at the start, since it would otherwise fail only at exit."""
    if path and path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UserError(f"--screenshot {path}: the name must end in .png or .jpg")
    if path and not path.parent.is_dir():
        raise UserError(f"--screenshot {path}: the folder {path.parent} does not exist")

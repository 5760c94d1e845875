"""`shieldwall canvas`: it asks a running Sketch, or else works on the saved files."""

import json as jsonlib
import logging
import secrets
import time
import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from shieldwall_server.api import AppClient, UserError, suggest
from ._storage import file_format
from ._storage.file_format import CURRENT, SUFFIX, BadCanvas, Document

log = logging.getLogger("shieldwall")
canvas = Typer(help="Save, open, list, clear and export Sketch's canvases.", no_args_is_help=True)

_APP = "sketch"
_MAX_BYTES = 100_000_000  # as for all saved data
_TIMEOUT = 15.0  # seconds
_Name = Annotated[str, Argument(metavar="NAME", help="The canvas's name.")]
_Overwrite = Annotated[bool, Option("--overwrite", help="Replace one that exists.")]
_Config = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML config file.")]
_Port = Annotated[
    int | None,
    Option("--port", metavar="BASE", min=1024, max=65532, help="The table's first port (7460)."),
]


@canvas.command()
def save(
    name: _Name, overwrite: _Overwrite = False, port: _Port = None, config: _Config = None
) -> None:
    """Keep the present canvas under a name."""
    client = AppClient(_APP, port=port, config=config)
    path = _path(client, name)
    if name.lower() == CURRENT:
        raise UserError(f"{CURRENT} is the canvas on the table, which saves itself; choose a name")
    if path.exists() and not overwrite:
        raise UserError(f"there is a canvas named {name}; choose another name, or add --overwrite")
    _request(client, "save", CURRENT)  # the table itself never replaces a named canvas
    client.save(path.name, _read(client, CURRENT)[0])
    log.info("saved as %s", path)


@canvas.command("open")
def open_(name: _Name, port: _Port = None, config: _Config = None) -> None:
    """Put a saved canvas on the table. The present one is archived."""
    client = AppClient(_APP, port=port, config=config)
    data, _ = _read(client, name)
    if name != CURRENT:
        reply = _request(client, "open", _path(client, name).stem)
        _report_archive(_replace(client, data) if reply is None else reply.get("archive"))


@canvas.command()
def clear(port: _Port = None, config: _Config = None) -> None:
    """Begin an empty canvas. The present one is archived."""
    client = AppClient(_APP, port=port, config=config)
    reply, empty = _request(client, "clear"), Document(client.table_size, [])
    if reply is None:
        reply = {"archive": _replace(client, file_format.encode(empty)) or ""}
    _report_archive(reply.get("archive"))


@canvas.command("list")
def list_(
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    port: _Port = None,
    config: _Config = None,
) -> None:
    """List the saved and archived canvases, newest first."""
    client = AppClient(_APP, port=port, config=config)
    rows: list[dict[str, Any]] = []
    for path in sorted(_paths(client), key=lambda path: -path.stat().st_mtime):
        saved = datetime.fromtimestamp(path.stat().st_mtime).astimezone().isoformat("T", "seconds")
        rows.append({"name": path.stem, "saved": saved, "path": str(path), "drawings": None})
        try:
            rows[-1]["drawings"] = len(file_format.decode(_bytes(path)).figures)
        except (BadCanvas, OSError) as error:
            rows[-1]["problem"] = str(error)
    if json:
        print(jsonlib.dumps(rows))
    elif not rows:
        log.info("there is no canvas yet; draw one with `shieldwall run --app sketch`")
    for row in [] if json else rows:
        holds = row.get("problem") or f"{row['drawings']} drawing{'s' * (row['drawings'] != 1)}"
        print(f"{row['name']:<24} {row['saved'][:16].replace('T', ' ')}  {holds}")


@canvas.command()
def export(
    file: Annotated[Path, Argument(metavar="FILE", help="Ends in .svg or .png.")],
    name: Annotated[
        str, Option("--name", metavar="NAME", help="A saved canvas, not the present one.")
    ] = CURRENT,
    width: Annotated[int, Option(metavar="N", min=16, max=8192, help="A PNG's pixels.")] = 1920,
    transparent: Annotated[bool, Option("--transparent", help="Leave out the paper.")] = False,
    overwrite: _Overwrite = False,
    port: _Port = None,
    config: _Config = None,
) -> None:
    """Write a canvas as SVG or PNG."""
    from ._storage.export import to_png, to_svg

    client = AppClient(_APP, port=port, config=config)
    kind = file.suffix.lower()
    if kind not in (".svg", ".png"):
        raise UserError(f"{file}: the name must end in .svg or .png; pick a canvas with --name")
    if not file.parent.is_dir():
        raise UserError(f"{file}: the folder {file.parent} does not exist")
    if file.exists() and not overwrite:
        raise UserError(f"{file} exists; choose another name, or add --overwrite")
    if name == CURRENT:
        _request(client, "save", CURRENT)
    _, document = _read(client, name)
    data = to_svg(document, transparent) if kind == ".svg" else to_png(document, width, transparent)
    file.write_bytes(data)


def _paths(client: AppClient) -> list[Path]:
    return [path for path in client.folder.glob(f"*{SUFFIX}") if file_format.is_name(path.stem)]


def _path(client: AppClient, name: str) -> Path:
    if not file_format.is_name(name):
        raise UserError(
            f"{name!r} cannot name a canvas; use up to 60 letters, digits, spaces, dots and dashes"
        )
    # An accent can be typed as part of its letter or after it. Both name the same canvas.
    typed = client.folder / (name + SUFFIX)
    return typed if typed.exists() else typed.with_stem(unicodedata.normalize("NFC", name))


def _bytes(path: Path) -> bytes:
    if path.stat().st_size > _MAX_BYTES:
        raise BadCanvas(f"is over the limit of {_MAX_BYTES / 1e6:g} MB")
    return path.read_bytes()


def _read(client: AppClient, name: str) -> tuple[bytes, Document]:
    path = _path(client, name)
    if not path.exists():
        names = sorted(path.stem for path in _paths(client))
        if name == CURRENT or not names:
            raise UserError("there is no canvas yet; draw one with `shieldwall run --app sketch`")
        raise UserError(f"there is no canvas named {name}; {suggest(name, names)}")
    try:
        data = _bytes(path)
        return data, file_format.decode(data)
    except BadCanvas as error:
        raise UserError(f"{path} {error}; `shieldwall canvas list` shows the others") from None


def _replace(client: AppClient, data: bytes) -> str | None:
    """Replace the current canvas file. Return the name of the old one's archive, if any."""
    path, archive = _path(client, CURRENT), None
    try:
        if path.exists() and file_format.decode(old := _bytes(path)).figures:
            client.save((archive := file_format.archive_name(old)) + SUFFIX, old)
    except BadCanvas as error:
        log.warning("%s %s; it has been kept as %s", path, error, client.set_aside(path.name))
    client.save(path.name, data)
    return archive


def _report_archive(name: str | None) -> None:
    if name:
        log.info("the canvas that was there is kept as %s", name)


def _request(client: AppClient, action: str, name: str = "") -> dict[str, str] | None:
    """Send a request to the running Sketch and return its reply, or None if it is not running."""
    if client.status() is None:
        return None
    ticket, deadline = secrets.token_hex(8), time.monotonic() + _TIMEOUT
    client.command("canvas", {"do": action, "name": name, "ticket": ticket})
    while time.monotonic() < deadline:
        time.sleep(0.03)
        if (status := client.status()) is None:
            raise UserError("the table stopped or changed its app meanwhile; try again")
        if (reply := status.get("replies", {}).get(ticket)) is not None:
            if reply.get("error"):
                raise UserError(reply["error"])
            return dict(reply)
    raise UserError("the table saves nothing while it shows a replay; touch it, and try again")

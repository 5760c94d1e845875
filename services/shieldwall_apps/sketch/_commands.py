"""`shieldwall canvas`: through the table while it is sketching, and otherwise on the files."""

import json as jsonlib
import logging
import secrets
import socket
import time
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from shieldwall._base.errors import BadMessage, UserError
from shieldwall._base.store import data_folder, set_aside, write_atomically
from shieldwall._config.schema import load_config
from shieldwall._config.settings import suggest
from shieldwall._net.address import Address, Port
from shieldwall._net.sockets import ask
from shieldwall_apps.sketch import _format as form
from shieldwall_apps.sketch._format import CURRENT, SUFFIX, Document

log = logging.getLogger("shieldwall")
canvas = Typer(help="Save, open, list, clear and export Sketch's canvases.", no_args_is_help=True)

_APP = "sketch"
_PATIENCE = 15.0  # seconds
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
    path = _path(name)
    if name.lower() == CURRENT:
        raise UserError(f"{CURRENT} is the canvas on the table, which saves itself; choose a name")
    if path.exists() and not overwrite:
        raise UserError(f"there is a canvas named {name}; choose another name, or add --overwrite")
    if _order(port, config, "save", name) is None:
        write_atomically(path, _read(CURRENT)[0])
    log.info("saved as %s", path)


@canvas.command("open")
def open_(name: _Name, port: _Port = None, config: _Config = None) -> None:
    """Put a saved canvas on the table. The present one is archived."""
    data, _ = _read(name)
    if name != CURRENT:
        reply = _order(port, config, "open", name)
        _tell_of_archive(_replace(data) if reply is None else reply.get("archive"))


@canvas.command()
def clear(port: _Port = None, config: _Config = None) -> None:
    """Begin an empty canvas. The present one is archived."""
    reply, empty = _order(port, config, "clear"), Document(load_config(config).size, [])
    _tell_of_archive(_replace(form.encode(empty)) if reply is None else reply.get("archive"))


@canvas.command("list")
def list_(
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    port: _Port = None,
    config: _Config = None,
) -> None:
    """List the saved and archived canvases, newest first."""
    load_config(config)
    rows: list[dict[str, Any]] = []
    for path in sorted(_paths(), key=lambda path: -path.stat().st_mtime):
        saved = datetime.fromtimestamp(path.stat().st_mtime).astimezone().isoformat("T", "seconds")
        rows.append({"name": path.stem, "saved": saved, "path": str(path), "drawings": None})
        try:
            rows[-1]["drawings"] = len(form.decode(path.read_bytes()).figures)
        except (BadMessage, OSError) as error:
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
    from shieldwall_apps.sketch._export import to_png, to_svg

    kind = file.suffix.lower()
    if kind not in (".svg", ".png"):
        raise UserError(f"{file}: the name must end in .svg or .png; pick a canvas with --name")
    if not file.parent.is_dir():
        raise UserError(f"{file}: the folder {file.parent} does not exist")
    if file.exists() and not overwrite:
        raise UserError(f"{file} exists; choose another name, or add --overwrite")
    if name == CURRENT:
        _order(port, config, "save", CURRENT)
    _, document = _read(name)
    file.write_bytes(
        to_svg(document, transparent) if kind == ".svg" else to_png(document, width, transparent)
    )


def _paths() -> list[Path]:
    return [path for path in data_folder(_APP).glob(f"*{SUFFIX}") if form.is_name(path.stem)]


def _path(name: str) -> Path:
    if not form.is_name(name):
        raise UserError(
            f"{name!r} cannot name a canvas; use up to 60 letters, digits, spaces, dots and dashes"
        )
    return data_folder(_APP) / (name + SUFFIX)


def _read(name: str) -> tuple[bytes, Document]:
    path = _path(name)
    if not path.exists():
        names = sorted(path.stem for path in _paths())
        if name == CURRENT or not names:
            raise UserError("there is no canvas yet; draw one with `shieldwall run --app sketch`")
        raise UserError(f"there is no canvas named {name}; {suggest(name, names)}")
    data = path.read_bytes()
    try:
        return data, form.decode(data)
    except BadMessage as error:
        raise UserError(f"{path} {error}; `shieldwall canvas list` shows the others") from None


def _replace(data: bytes) -> str | None:
    """Returns the name under which the present canvas was archived."""
    path, archive = _path(CURRENT), None
    try:
        if path.exists() and form.decode(old := path.read_bytes()).figures:
            write_atomically(_path(archive := form.archive_name(old)), old)
    except BadMessage as error:
        log.warning("%s %s; it has been kept as %s", path, error, set_aside(path))
    write_atomically(path, data)
    return archive


def _tell_of_archive(name: str | None) -> None:
    if name:
        log.info("the canvas that was there is kept as %s", name)


def _order(
    port: int | None, config: Path | None, action: str, name: str = ""
) -> dict[str, str] | None:
    """The table's reply, or None if no table is sketching."""
    address = Address(port=port or load_config(config).network.port)
    try:  # ZeroMQ would wait seconds for a server that may yet come
        socket.create_connection((address.host, address.port + Port.QUERIES), 3).close()
    except OSError:
        return None
    order = {"do": action, "name": name, "ticket": secrets.token_hex(8)}
    sent, deadline = False, time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        status = ask(address, "status", seconds=_PATIENCE)
        if status["app"] != _APP:
            if sent:
                raise UserError("the table changed its app meanwhile; try again")
            return None
        if not sent:
            ask(address, "command", {"name": "canvas", "value": order}, Port.CONTROL, _PATIENCE)
            sent = True
        elif (reply := status["status"].get("replies", {}).get(order["ticket"])) is not None:
            if reply.get("error"):
                raise UserError(reply["error"])
            return dict(reply)
        time.sleep(0.03)
    raise UserError("the table saves nothing while it shows a replay; touch it, and try again")

"""`shieldwall doctor`: checks this machine's setup, and gives a remedy for each problem."""

import json as jsonlib
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from typer import Exit

from shieldwall._base.errors import UserError, without_escapes
from shieldwall._config.schema import Config, default_config_path, load_config
from shieldwall._net.address import LOOPBACK, Address, Port
from shieldwall._net.sockets import ask
from shieldwall_cli._common import options as o
from shieldwall_cli._common.config_file import toml_value
from shieldwall_display import _facade as display

Level = Literal["ok", "warning", "problem"]  # a problem stops the table as it is configured
Findings = Iterator[tuple[Level, str]]
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


def doctor(json: o.Json = False, port: o.BasePort = None, config: o.ConfigFile = None) -> None:
    """Check the config, cameras, sources, calibration, OpenGL, monitors, audio and ports."""
    from shieldwall_sensor._facade import check_cameras, check_sources

    try:
        settings = load_config(config)
    except UserError:
        settings = Config()  # reported below; the rest can still be checked
    address = o.address_of(settings, port)
    running = _running_table(address)
    checks: dict[str, Callable[[], Findings]] = {
        "config": lambda: _config(config),
        "cameras": lambda: check_cameras(settings, running),
        "source": lambda: check_sources(settings, running),
        "display": lambda: _display(settings),
        "audio": lambda: _audio(settings),
        "ports": lambda: _ports(address, running),
    }
    findings = []
    for topic, check in checks.items():
        for row, (level, text) in enumerate(_guarded(check)):
            findings.append({"topic": topic, "level": level, "text": text})
            if not json:
                print(f"{'' if row else topic:<8} {level:<8} {without_escapes(text)}", flush=True)
    if json:
        print(jsonlib.dumps({"findings": findings}))
    if any(finding["level"] == "problem" for finding in findings):
        raise Exit(1)


def _guarded(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except UserError as error:
        yield "problem", str(error)


def _config(path: Path | None) -> Findings:
    from shieldwall_server._facade import Simulation, first_start

    config = load_config(path)
    if path or default_config_path().exists():
        yield "ok", str(path or default_config_path())
    else:
        yield "ok", f"the defaults; `shieldwall setup` writes {default_config_path()}"
    usual = dict(_flat(Config().model_dump()))
    for key, value in _flat(config.model_dump()):
        if value != usual.get(key) and key not in ("sensor.calibration", "network.key"):
            yield "ok", f"{key} = {toml_value(value)}"
    Simulation(first_start(config, None, 0))  # checks the app and its rules, as the server does


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _display(config: Config) -> Findings:
    version, renderer = display.opengl()
    yield "ok", f"OpenGL {version} on {renderer}"
    if any(word in renderer.lower() for word in _SOFTWARE):
        yield "warning", "that draws in software, slowly; install the graphics card's driver"
    found, choice = display.monitors(), config.display.monitor
    for monitor in found:
        yield "ok", f"monitor {monitor.number}: {monitor}"
    if choice is not None and not display.find_monitor(choice, found):
        yield "warning", f"monitor {choice} is not connected; switch it on, or `shieldwall setup`"


def _audio(config: Config) -> Findings:
    if not config.display.volume:
        yield "ok", "off, since display.volume is 0"
    elif driver := display.audio_driver():
        yield "ok", f"{driver}, at volume {config.display.volume:g}"
    else:
        remedy = "connect a speaker, and on Linux start PulseAudio or PipeWire (Debian: libpulse0)"
        yield "warning", f"no device, so the table is silent; {remedy}"


def _ports(address: Address, running: bool) -> Findings:
    span = f"{address.port} to {address.port + max(Port)}"
    if running:
        yield "ok", f"a table is running on {span}; `shieldwall status` tells how"
    elif taken := _taken(address):
        remedy = "stop that, or choose another network.port"
        yield "problem", f"another program holds {', '.join(map(str, taken))}; {remedy}"
    else:
        yield "ok", f"{span} are free"


def _taken(address: Address) -> list[int]:
    taken = []
    for port in (address.port + offset for offset in Port):
        try:  # with SO_REUSEADDR, like the server, so a port that was just closed is free
            socket.create_server((LOOPBACK, port)).close()
        except OSError:
            taken.append(port)
    return taken


def _running_table(address: Address) -> bool:
    try:
        return len(_taken(address)) == len(Port) and bool(ask(address, "status"))
    except UserError:
        return False

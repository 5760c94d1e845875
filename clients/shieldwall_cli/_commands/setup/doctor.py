"""`shieldwall doctor`: what this machine has, and what to do about what it lacks."""

import json as jsonlib
import os
import socket
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from typer import Exit

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, default_config_path, load_config
from shieldwall._net.address import LOOPBACK, Address, Port
from shieldwall._net.sockets import ask
from shieldwall_cli._common import options as o
from shieldwall_cli._common.config_file import toml_value
from shieldwall_display import _facade as equipment

Level = Literal["ok", "warning", "problem"]  # a problem stops the table as it is configured
Findings = Iterator[tuple[Level, str]]
_SLOW = 0.85  # of the rate that a driver claims
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


@dataclass(frozen=True)
class _Finding:
    topic: str
    level: Level
    text: str


def doctor(json: o.Json = False, port: o.BasePort = None, config: o.ConfigFile = None) -> None:
    """Check the config, cameras, sources, calibration, OpenGL, monitors, audio and ports."""
    try:
        settings = load_config(config)
    except UserError:
        settings = Config()  # reported below; the rest can still be checked
    address = o.address_of(settings, port)
    running = _running_table(address)
    checks: dict[str, Callable[[], Findings]] = {
        "config": lambda: _config(config),
        "cameras": lambda: _cameras(settings, running),
        "source": lambda: _sources(settings, running),
        "display": lambda: _display(settings),
        "audio": lambda: _audio(settings),
        "ports": lambda: _ports(address, running),
    }
    findings: list[_Finding] = []
    for topic, check in checks.items():
        for row, (level, text) in enumerate(_guarded(check)):
            findings.append(_Finding(topic, level, text))
            if not json:
                print(f"{'' if row else topic:<8} {level:<8} {text}", flush=True)
    if json:
        print(jsonlib.dumps({"findings": [asdict(finding) for finding in findings]}))
    if any(finding.level == "problem" for finding in findings):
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
    Simulation(first_start(config, None, 0))  # the app and its rules, as the server checks them


def _flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _cameras(config: Config, running: bool) -> Findings:
    from shieldwall_sensor._output.probe import probe_camera, probe_cameras
    from shieldwall_sensor._sources.names import camera_device, places_of, touch_kind

    sources = [place.source for place in places_of(config)]
    probes, ours = probe_cameras(config.camera), [*filter(None, map(camera_device, sources))]
    probes += [probe_camera(d, config.camera) for d in ours if all(p.device != d for p in probes)]
    if not probes and any(touch_kind(source)[0] for source in sources):
        yield "ok", "none, and this table needs none"
    elif not probes:
        yield "warning", "none found; plug one in and run `shieldwall setup`, or play with a mouse"
    for probe in probes:
        name, is_ours = probe.device.sources[0], probe.device in ours
        if probe.failure and running and is_ours:
            yield "warning", f"{name} is not free; stop the running table to measure it"
        elif probe.failure:
            yield "problem" if is_ours else "warning", probe.failure
        else:
            yield "ok", str(probe)
        if probe.failure or (ours and not is_ours):
            continue
        yield from (("warning", refusal) for refusal in probe.refusals)
        if probe.claimed_rate and probe.rate < _SLOW * probe.claimed_rate:
            remedy = "shorten camera.exposure_ms, or give it a USB port of its own"
            yield "warning", f"its driver promised {probe.claimed_rate:.4g} a second; {remedy}"
        if is_ours:
            yield from _fit(config, probe.device.sources, probe.size)


def _fit(config: Config, names: list[str], size: tuple[int, int]) -> Findings:
    from shieldwall_sensor._calibration.calibration import load_calibration

    try:
        calibration = load_calibration(config.calibration_path, names)
    except UserError:
        return  # reported with the source
    if calibration and (misfit := calibration.misfit("it", size)):
        yield "problem", misfit


def _sources(config: Config, running: bool) -> Findings:
    from shieldwall_sensor._output.tuio_sender import targets_of
    from shieldwall_sensor._sources.evdev.listing import touch_devices
    from shieldwall_sensor._sources.names import places_of, touch_kind

    sources = [place.source for place in places_of(config)]
    for source in sources:
        if touch_kind(source)[0]:
            yield from _guarded(partial(_touch_source, source, config, running))
        else:
            yield from _guarded(partial(_image_source, source, config))
    if all(touch_kind(source)[0] != "evdev" for source in sources):
        yield from (("ok", f"not in use: {d}") for d in touch_devices() if d.is_screen)
    if targets := targets_of(config).values():
        yield "ok", f"TUIO {config.tuio.out_version} goes to {', '.join(targets)}"


def _touch_source(source: str, config: Config, running: bool) -> Findings:
    from shieldwall_sensor._output.probe import probe_touch_source
    from shieldwall_sensor._sources.names import touch_kind

    if running and touch_kind(source)[0] == "tuio":
        yield "ok", f"{source}, not tried while a table is running"
    else:
        yield "ok", probe_touch_source(source, config)


def _image_source(source: str, config: Config) -> Findings:
    from shieldwall_sensor._calibration.calibration import calibrated_sources, load_calibration
    from shieldwall_sensor._pipeline.feeds import open_image_source
    from shieldwall_sensor._sources.names import camera_device, names_of

    path = config.calibration_path
    if not (camera := camera_device(source)):
        open_image_source(source, config)
    yield "ok", source
    if calibration := source != "demo" and load_calibration(path, names_of(source)):
        worst = max((point.error_mm for point in calibration.points), default=0.0)
        yield "ok", f"calibrated, with its worst point {worst:.1f} mm off ({path})"
        if stale := calibration.staleness("it", config):
            yield "warning", stale
    elif camera:
        others = ", ".join(calibrated_sources(path))
        known = f" (only {others})" if others else ""
        flag = f" --source {source}" if config.sensor.sources else ""
        yield "warning", f"it is not calibrated{known}; run `shieldwall calibrate{flag}`"


def _display(config: Config) -> Findings:
    version, renderer = equipment.opengl()
    yield "ok", f"OpenGL {version} on {renderer}"
    if any(word in renderer.lower() for word in _SOFTWARE):
        yield "warning", "that draws in software, slowly; install the graphics card's driver"
    found, choice = equipment.monitors(), config.display.monitor
    for monitor in found:
        yield "ok", f"monitor {monitor.number}: {monitor}"
    if choice is not None and not equipment.find_monitor(choice, found):
        yield "warning", f"monitor {choice} is not connected; switch it on, or `shieldwall setup`"


def _audio(config: Config) -> Findings:
    if not config.display.volume:
        yield "ok", "off, since display.volume is 0"
    elif driver := equipment.audio_driver():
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
        with socket.socket() as trial:
            # As the server binds: a port that was only just given up is free.
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            try:
                trial.bind((LOOPBACK, port))
            except OSError:
                taken.append(port)
    return taken


def _running_table(address: Address) -> bool:
    try:
        return len(_taken(address)) == len(Port) and bool(ask(address, "status"))
    except UserError:
        return False

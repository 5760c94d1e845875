"""Tests and measures cameras and other sources, for `shieldwall setup` and `doctor`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._config.schema import CameraConfig, Config
from shieldwall_sensor._calibration.calibration import calibrated_sources, load_calibration
from shieldwall_sensor._output.tuio_sender import targets_of
from shieldwall_sensor._pipeline.feeds import open_image_source, open_touch_source, prepare_opencv
from shieldwall_sensor._sources.capture import Capture
from shieldwall_sensor._sources.devices import CameraDevice, list_devices
from shieldwall_sensor._sources.evdev.device import TouchDevice
from shieldwall_sensor._sources.evdev.listing import touch_devices
from shieldwall_sensor._sources.names import camera_device, names_of, places_of, touch_kind
from shieldwall_sensor._sources.tuio.listener import TuioListener

Findings = Iterator[tuple[Literal["ok", "warning", "problem"], str]]
_SLOW = 0.85  # the share of a driver's claimed rate below which a camera is reported as slow
_SECONDS = 1.0
_QUEUED = 5  # images that may have been waiting, and so come too fast to count


@dataclass(frozen=True)
class Probe:
    device: CameraDevice
    failure: str = ""  # an error message with its remedy, or empty
    size: tuple[int, int] = (0, 0)
    claimed_rate: float | None = None
    rate: float = 0.0  # measured
    refusals: tuple[str, ...] = ()

    def __str__(self) -> str:
        mode = f"{self.size[0]}×{self.size[1]} at {self.rate:.1f} images a second"
        return f"{self.device.model or 'camera'}, {mode} ({self.device.sources[0]})"


def probe_cameras(config: CameraConfig) -> list[Probe]:
    prepare_opencv()
    return [probe_camera(device, config) for device in list_devices()]


def probe_camera(device: CameraDevice, config: CameraConfig) -> Probe:
    prepare_opencv()
    try:
        capture = Capture(device, config)
    except UserError as error:
        return Probe(device, str(error))
    times: list[float] = []
    with closing(capture):
        while len(times) < _QUEUED + 2 or times[-1] - times[_QUEUED] < _SECONDS:
            if capture.read() is None and capture.read() is None:
                return Probe(device, f"{device.sources[0]} stopped giving images; check its cable")
            times.append(monotonic())
    rate = (len(times) - _QUEUED - 1) / (times[-1] - times[_QUEUED])
    return Probe(device, "", capture.size, capture.rate, rate, tuple(capture.refusals))


def probe_touch_source(source: str, config: Config) -> str:
    """Open a touch source and return its name and model. Raise UserError if it does not open."""
    opened = open_touch_source(source, config)
    if isinstance(opened, TuioListener | TouchDevice):
        opened.close()
    return f"{source} ({opened.description.name})" if isinstance(opened, TouchDevice) else source


def check_cameras(config: Config, running: bool) -> Findings:
    """Measure every camera. `running` says that a table is running, and may be using one."""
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
            yield from _check_image_size(config, probe.device.sources, probe.size)


def _check_image_size(config: Config, names: list[str], size: tuple[int, int]) -> Findings:
    try:
        calibration = load_calibration(config.calibration_path, names)
    except UserError:
        return  # reported with the source
    if calibration and (misfit := calibration.misfit("it", size)):
        yield "problem", misfit


def check_sources(config: Config, running: bool) -> Findings:
    """Check that each configured source opens, and that each camera is calibrated."""
    sources = [place.source for place in places_of(config)]
    for source in sources:
        try:
            if not (kind := touch_kind(source)[0]):
                yield from _check_image_source(source, config)
            elif running and kind == "tuio":
                yield "ok", f"{source}, not tried while a table is running"
            else:
                yield "ok", probe_touch_source(source, config)
        except UserError as error:
            yield "problem", str(error)
    if all(touch_kind(source)[0] != "evdev" for source in sources):
        yield from (("ok", f"not in use: {d}") for d in touch_devices() if d.is_screen)
    if targets := targets_of(config).values():
        yield "ok", f"TUIO {config.tuio.out_version} goes to {', '.join(targets)}"


def _check_image_source(source: str, config: Config) -> Findings:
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

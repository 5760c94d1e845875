"""Trying a source out, for `setup` and `doctor`."""

import time
from contextlib import closing
from dataclasses import dataclass

from shieldwall._base.errors import UserError
from shieldwall._config.schema import CameraConfig, Config
from shieldwall_sensor._pipeline.feeds import open_touch_source, prepare_opencv
from shieldwall_sensor._sources.capture import Capture
from shieldwall_sensor._sources.devices import Device, list_devices
from shieldwall_sensor._sources.evdev.device import TouchDevice
from shieldwall_sensor._sources.tuio.listener import TuioListener

_SECONDS = 1.0
_QUEUED = 5  # images that may have been waiting, and so come too fast to count


@dataclass(frozen=True)
class Probe:
    device: Device
    failure: str = ""  # with its remedy
    size: tuple[int, int] = (0, 0)
    claimed_rate: float | None = None
    rate: float = 0.0  # measured
    refusals: tuple[str, ...] = ()

    def __str__(self) -> str:
        mode = f"{self.size[0]}×{self.size[1]} at {self.rate:.1f} images a second"
        return f"{self.device.model or 'camera'}, {mode} ({self.device.sources[0]})"


def probe_cameras(wanted: CameraConfig) -> list[Probe]:
    prepare_opencv()
    return [probe_camera(device, wanted) for device in list_devices()]


def probe_camera(device: Device, wanted: CameraConfig) -> Probe:
    prepare_opencv()
    try:
        capture = Capture(device, wanted)
    except UserError as error:
        return Probe(device, str(error))
    times: list[float] = []
    with closing(capture):
        while len(times) < _QUEUED + 2 or times[-1] - times[_QUEUED] < _SECONDS:
            if capture.read() is None and capture.read() is None:
                return Probe(device, f"{device.sources[0]} stopped giving images; check its cable")
            times.append(time.monotonic())
    rate = (len(times) - _QUEUED - 1) / (times[-1] - times[_QUEUED])
    return Probe(device, "", capture.size, capture.rate, rate, tuple(capture.refusals))


def probe_touch_source(source: str, config: Config) -> str:
    """Its name, with the device's own if it is one. Raises UserError if it does not open."""
    opened = open_touch_source(source, config)
    if isinstance(opened, TuioListener | TouchDevice):
        opened.close()
    return f"{source} ({opened.description.name})" if isinstance(opened, TouchDevice) else source

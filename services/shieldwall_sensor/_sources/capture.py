"""One open camera: sets the configured mode and exposure, and reports what the driver refuses."""

import logging
import math
import os
import sys
import time
from contextlib import ExitStack
from functools import cache
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._config.schema import CameraConfig
from shieldwall_sensor._core.images import Pixels, to_grey, white_of
from shieldwall_sensor._core.readings import Absent
from shieldwall_sensor._sources.devices import MACOS_PERMISSION, CameraDevice, sur40_touch_nodes
from shieldwall_sensor._sources.v4l2 import switch_off_automatic_levels

_SUR40_SHAPE = 540, 960
_V4L2_MANUAL = 1  # V4L2_EXPOSURE_MANUAL; DirectShow takes anything but 1 for manual
_V4L2_UNITS = 10  # in a millisecond; DirectShow counts in powers of two of a second
_FIRST_READS = 3  # some drivers fail a read or two while they start
_PERMISSION_TRIES, _PERMISSION_PAUSE = 30, 1.0  # seconds; the supervisor waits for 60


class Capture:
    def __init__(self, device: CameraDevice, config: CameraConfig) -> None:
        self._device, self._config = device, config
        self._name = device.sources[0]
        self._v4l2 = device.backend == cv2.CAP_V4L2
        self._exposure: float | None = None  # in the driver's units, once it is fixed
        self.refusals: list[str] = []  # messages, each with its remedy
        self._deep_shape: tuple[int, int] | None = None  # set if images come as 16-bit grey
        self._brightest = 0.0
        if sys.platform == "darwin" and device.address.isdecimal():
            _wait_for_permission()
        with ExitStack() as stack:
            if device.is_sur40:
                stack.callback(os.close, _hold_touch_node())
            self._capture = device.capture()
            stack.callback(self._capture.release)
            if not self._capture.isOpened():
                raise Absent(f"{self._name} cannot be opened; {_open_failure_remedy(device)}")
            self._start()
            self._stack = stack.pop_all()

    def read(self) -> Pixels | None:
        try:
            arrived, pixels = self._capture.read()
        except cv2.error:
            return None
        if not arrived or pixels is None or not pixels.size:
            return None
        if self._device.is_sur40 and pixels.size == math.prod(_SUR40_SHAPE):
            pixels = pixels.reshape(_SUR40_SHAPE)  # unconverted, it may come as one long row
        return self._from_deep(pixels, self._deep_shape) if self._deep_shape else to_grey(pixels)

    def _from_deep(self, raw: npt.NDArray[Any], shape: tuple[int, int]) -> Pixels | None:
        """Scale 16-bit grey by the depth that its brightest pixel so far needs."""
        if raw.nbytes != 2 * math.prod(shape):
            return to_grey(raw) if raw.ndim == 3 else None  # OpenCV has converted it after all
        pixels = np.frombuffer(raw.tobytes(), "<u2").reshape(shape)
        self._brightest = max(self._brightest, float(pixels.max()))
        return to_grey(pixels, white_of(self._brightest, (10, 12, 14, 16)))

    def restore_exposure(self) -> bool:
        """Set the exposure again if the driver has changed it, and return whether it had."""
        changed = self._fix_levels()
        if self._exposure is None:
            return changed
        if self._is_manual() and self._capture.get(cv2.CAP_PROP_EXPOSURE) == self._exposure:
            return changed
        self._set_exposure(self._exposure)
        return True

    def close(self) -> None:
        self._stack.close()

    def _start(self) -> None:
        capture = self._capture
        if self._device.is_sur40:  # its size, rate and exposure are fixed
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        else:
            self._set_mode()
        reads = (self.read() for _ in range(_FIRST_READS))
        if (first := next((pixels for pixels in reads if pixels is not None), None)) is None:
            raise Absent(
                f"{self._name} opens but gives no images; close any other program that uses it, "
                "or try a smaller size under [camera]"
            )
        self.size = first.shape[1], first.shape[0]
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if math.isfinite(rate) and rate > 0 else None  # as the driver claims
        if not self._device.is_sur40:
            self._check_mode()
            self._fix_exposure()  # only now: many drivers reset it when the stream starts

    def _set_mode(self) -> None:
        capture, config = self._capture, self._config
        # OpenCV prefers Y16 to GREY and keeps its top 8 bits, so a 10-bit camera would be black.
        wanted = config.pixel_format or ("GREY" if self._has_format("Y16") else None)
        form = [(cv2.CAP_PROP_FOURCC, _fourcc(wanted))] if wanted else []
        size = [
            (cv2.CAP_PROP_FRAME_WIDTH, config.width),
            (cv2.CAP_PROP_FRAME_HEIGHT, config.height),
        ]
        rate = [(cv2.CAP_PROP_FPS, config.rate)]
        # The format decides which sizes there are, and the size which rates. But DirectShow
        # forgets the format whenever the rate or the size is set.
        is_directshow = self._device.backend == cv2.CAP_DSHOW
        for name, value in [*rate, *size, *form] if is_directshow else [*form, *size, *rate]:
            capture.set(name, value)
        if self._has_format("Y16") and capture.set(cv2.CAP_PROP_CONVERT_RGB, 0):
            width, height = (round(capture.get(name)) for name, _ in size)
            self._deep_shape = height, width

    def _has_format(self, name: str) -> bool:
        return self._capture.get(cv2.CAP_PROP_FOURCC) == _fourcc(name)

    def _fix_levels(self) -> bool:
        is_adjustable = self._v4l2 and not self._device.is_sur40
        return is_adjustable and switch_off_automatic_levels(self._device.node)

    def _check_mode(self) -> None:
        config = self._config
        if config.pixel_format and not self._has_format(config.pixel_format):
            self._refuse(f"refused the format {config.pixel_format}; remove camera.pixel_format")
        if self.size != (config.width, config.height):
            self._refuse(
                f"gives {self.size[0]}×{self.size[1]}, not {config.width}×{config.height}; "
                "set camera.width and camera.height to a size that it has"
            )
        if self.rate and abs(self.rate - config.rate) > 0.05 * config.rate:
            self._refuse(
                f"runs at {self.rate:.4g} images a second, not {config.rate:g}; change "
                'camera.rate, or try a smaller size or camera.pixel_format = "MJPG"'
            )

    def _fix_exposure(self) -> None:
        capture, config = self._capture, self._config
        self._fix_levels()
        asked = capture.get(cv2.CAP_PROP_EXPOSURE)
        if config.exposure_ms:
            asked = self._units(config.exposure_ms)
        elif self._v4l2 and asked > 0:  # a longer one would slow the camera down
            asked = min(asked, self._units(1000 / (self.rate or config.rate)))
        taken = self._set_exposure(asked)
        actual = capture.get(cv2.CAP_PROP_EXPOSURE)
        # Some cameras can switch automatic exposure off, but count the time in units of their own.
        held = self._v4l2 and capture.get(cv2.CAP_PROP_AUTO_EXPOSURE) == _V4L2_MANUAL
        if held and not taken:
            self._exposure = actual
            if config.exposure_ms:
                self._refuse("refused camera.exposure_ms; remove it, and set it with v4l2-ctl")
        elif not taken:
            self._refuse(
                "refused a fixed exposure, so hands may change the whole image's brightness; "
                "switch automatic exposure off with the camera's own tool"
            )
        else:
            self._exposure = actual
            if config.exposure_ms and abs(actual - asked) > 0.05 * abs(asked):
                ms = actual / _V4L2_UNITS if self._v4l2 else 1000 * 2 ** min(actual, 8)
                self._refuse(
                    f"exposes for {ms:.3g} ms, not {config.exposure_ms:g}; "
                    "set camera.exposure_ms within its range"
                )
        if config.gain is not None:
            capture.set(cv2.CAP_PROP_GAIN, config.gain)
            if abs((gain := capture.get(cv2.CAP_PROP_GAIN)) - config.gain) > 1:
                self._refuse(f"has gain {gain:g}, not {config.gain:g}; change camera.gain")

    def _units(self, milliseconds: float) -> float:
        if self._v4l2:
            return max(math.floor(milliseconds * _V4L2_UNITS), 1)
        return round(math.log2(milliseconds / 1000))

    def _set_exposure(self, value: float) -> bool:
        self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL if self._v4l2 else 0)
        return self._capture.set(cv2.CAP_PROP_EXPOSURE, value) and self._is_manual()

    def _is_manual(self) -> bool:
        # Only V4L2 can be asked. It answers -1 for a camera that has no automatic exposure.
        return not self._v4l2 or self._capture.get(cv2.CAP_PROP_AUTO_EXPOSURE) in (_V4L2_MANUAL, -1)

    def _refuse(self, message: str) -> None:
        self.refusals.append(f"{self._name} {message}")


def _fourcc(name: str) -> int:
    return cv2.VideoWriter.fourcc(*f"{name:<4}".upper())


@cache
def _wait_for_permission() -> None:
    """Wait, once, until macOS lets a camera open. OpenCV fails at once while the user is asked."""
    for attempt in range(_PERMISSION_TRIES):
        capture = CameraDevice("0").capture()
        is_allowed = capture.isOpened()
        capture.release()
        if is_allowed:
            return
        if not attempt:
            logging.getLogger("shieldwall").info("waiting for permission to use the camera")
        time.sleep(_PERMISSION_PAUSE)


def _hold_touch_node() -> int:
    """Open the SUR40's touch device, because it sends video only while that is open."""
    if not (nodes := sur40_touch_nodes()):
        raise Absent("the SUR40 has no touch device; load the drivers: modprobe -a sur40 evdev")
    if sys.platform != "linux":
        raise Absent("the SUR40 has a driver only on Linux")
    try:
        return os.open(nodes[0], os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise Absent(
            f"the SUR40 sends video only while {nodes[0]} is open ({error.strerror}); "
            "join the group `input` and log in again"
        ) from None


def _open_failure_remedy(device: CameraDevice) -> str:
    if sys.platform == "darwin":
        return f"{MACOS_PERMISSION}, and check that it is plugged in"
    if device.node.exists() and not os.access(device.node, os.R_OK | os.W_OK):
        return "you may not use it, so join the group `video` and log in again"
    return "check that it is plugged in and free (`shieldwall doctor` lists the cameras)"

"""A live camera, which gives its newest image and reconnects after it is unplugged."""

import logging
from collections.abc import Generator
from contextlib import closing
from threading import Condition, Event, Thread

import numpy as np

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._config.schema import CameraConfig
from shieldwall._protocol.frame import Origin
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.capture import Capture
from shieldwall_sensor._sources.devices import CameraDevice, find_device

log = logging.getLogger("shieldwall")
_SILENCE = 1.5  # seconds without an image, after which a driver is taken to hang
_RETRY = 0.25  # seconds between attempts to open it again, and between reports that it is gone
_FAILURES = 3  # failed reads in a row after which the camera counts as disconnected
_EXPOSURE_CHECK = 5.0  # seconds


class Camera:
    origin: Origin = "person"
    live = True

    def __init__(self, device: CameraDevice, config: CameraConfig) -> None:
        self.device, self._config = device, config
        self.name = device.sources[0]
        self._first_capture: Capture | None = Capture(device, config)
        self.size, self.rate = self._first_capture.size, self._first_capture.rate
        self.refusals = self._first_capture.refusals
        self._new_image = Condition()
        self._newest: Image | None = None
        self._warned: set[str] = set()

    def images(self) -> Generator[Image, None, None]:
        """Yield images forever. While it is disconnected, yield a few `missing` ones a second."""
        began, done = monotonic(), Event()
        reader = Thread(target=self._read_forever, args=(began, done), daemon=True)
        self._newest, gone = None, False
        reader.start()
        try:
            while True:
                with self._new_image:
                    self._new_image.wait_for(lambda: self._newest, _RETRY if gone else _SILENCE)
                    image, self._newest = self._newest or self._missing(began), None
                if image.missing and not gone:
                    log.warning("%s gives no images; waiting for it, check its cable", self.name)
                elif gone and not image.missing:
                    log.info("%s is back", self.name)
                gone = image.missing
                yield image
        finally:
            done.set()
            reader.join(_SILENCE)

    def _missing(self, began: float) -> Image:
        return Image(np.zeros(self.size[::-1], np.uint8), monotonic() - began, missing=True)

    def _read_forever(self, began: float, done: Event) -> None:
        """Read each image as it arrives, so that the driver's queue adds no delay."""
        capture, self._first_capture = self._first_capture, None
        while True:
            if capture := capture or self._reopen():
                with closing(capture):
                    self._read_until_failure(capture, began, done)
                capture = None
                if not done.is_set():
                    self._publish(self._missing(began))
            if done.wait(_RETRY):
                return

    def _read_until_failure(self, capture: Capture, began: float, done: Event) -> None:
        failures, checked = 0, monotonic()
        while failures < _FAILURES and not done.is_set():
            pixels, now = capture.read(), monotonic()
            if pixels is None or pixels.shape[::-1] != self.size:
                failures += 1
                continue
            failures = 0
            self._publish(Image(pixels, now - began))
            if now - checked > _EXPOSURE_CHECK:
                checked = now
                if capture.restore_exposure():
                    self._warn_once(f"{self.name} lost its fixed exposure, which was set again")

    def _publish(self, image: Image) -> None:
        with self._new_image:
            self._newest = image
            self._new_image.notify()

    def _reopen(self) -> Capture | None:
        try:
            capture = Capture(self._find_again(), self._config)
        except UserError:
            return None
        if capture.size != self.size:
            self._warn_once(
                f"{self.name} came back with another image size; start the sensor again"
            )
            capture.close()
            return None
        for refusal in set(capture.refusals) - set(self.refusals):
            self._warn_once(refusal)
        return capture

    def _find_again(self) -> CameraDevice:
        """Return the device to reopen. A SUR40 has no stable name, so its number may change."""
        if self.device.is_sur40 and (first := find_device("")).is_sur40:
            return first
        return self.device

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)

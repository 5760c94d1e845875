"""A live camera: always its newest image, through any unplugging."""

import logging
import time
from collections.abc import Generator
from contextlib import closing
from threading import Condition, Event, Thread

import numpy as np

from shieldwall._base.errors import UserError
from shieldwall._config.schema import CameraConfig
from shieldwall._protocol.frame import Origin
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.capture import Capture
from shieldwall_sensor._sources.devices import Device, find_device

log = logging.getLogger("shieldwall")
_SILENCE = 1.5  # seconds without an image, after which a driver is taken to hang
_RETRY = 0.25  # seconds between attempts to open it again, and between reports that it is gone
_FAILURES = 3  # reads in a row; one spoilt image is no unplugging
_EXPOSURE_CHECK = 5.0  # seconds


class Camera:
    origin: Origin = "person"
    live = True

    def __init__(self, device: Device, wanted: CameraConfig) -> None:
        self.device, self._wanted = device, wanted
        self.name = device.sources[0]
        self._unused: Capture | None = Capture(device, wanted)
        self.size, self.rate = self._unused.size, self._unused.rate
        self.refusals = self._unused.refusals
        self._arrival = Condition()
        self._newest: Image | None = None
        self._said: set[str] = set()

    def images(self) -> Generator[Image, None, None]:
        """Endless. While the camera is gone, a few images a second say that it is missing."""
        began, done = time.monotonic(), Event()
        reader = Thread(target=self._keep_reading, args=(began, done), daemon=True)
        self._newest, gone = None, False
        reader.start()
        try:
            while True:
                with self._arrival:
                    self._arrival.wait_for(lambda: self._newest, _RETRY if gone else _SILENCE)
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
        return Image(np.zeros(self.size[::-1], np.uint8), time.monotonic() - began, missing=True)

    def _keep_reading(self, began: float, done: Event) -> None:
        """Drivers queue images. Taking each as it comes keeps the queue empty."""
        capture, self._unused = self._unused, None
        while True:
            if capture := capture or self._reopen():
                with closing(capture):
                    self._drain(capture, began, done)
                capture = None
                if not done.is_set():
                    self._offer(self._missing(began))
            if done.wait(_RETRY):
                return

    def _drain(self, capture: Capture, began: float, done: Event) -> None:
        failures, checked = 0, time.monotonic()
        while failures < _FAILURES and not done.is_set():
            pixels, now = capture.read(), time.monotonic()
            if pixels is None or pixels.shape[::-1] != self.size:
                failures += 1
                continue
            failures = 0
            self._offer(Image(pixels, now - began))
            if now - checked > _EXPOSURE_CHECK:
                checked = now
                if capture.restore_exposure():
                    self._say_once(f"{self.name} let go of its fixed exposure, which was set again")

    def _offer(self, image: Image) -> None:
        with self._arrival:
            self._newest = image
            self._arrival.notify()

    def _reopen(self) -> Capture | None:
        try:
            capture = Capture(self._find_again(), self._wanted)
        except UserError:
            return None
        if capture.size != self.size:
            self._say_once(f"{self.name} came back with another image size; start the sensor again")
            capture.close()
            return None
        for refusal in set(capture.refusals) - set(self.refusals):
            self._say_once(refusal)
        return capture

    def _find_again(self) -> Device:
        """A SUR40 has no lasting name, and may come back under another number."""
        if self.device.is_sur40 and (first := find_device("")).is_sur40:
            return first
        return self.device

    def _say_once(self, words: str) -> None:
        if words not in self._said:
            self._said.add(words)
            log.warning("%s", words)

"""A live camera."""

import time
from collections.abc import Iterator

import cv2

from shieldwall._errors import UserError
from shieldwall._frame import Origin
from shieldwall_sensor._images import Image, to_grey


class Camera:
    origin: Origin = "person"
    live = True

    def __init__(self, device: str) -> None:
        self.name = f"camera:{device}"
        self._capture = cv2.VideoCapture(int(device) if device.isdecimal() else device)
        if not self._capture.isOpened():
            raise UserError(f"{self.name} cannot be opened; check that it is plugged in and free")
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)

    def images(self) -> Iterator[Image]:
        began = time.monotonic()
        while (read := self._capture.read())[0]:
            yield Image(to_grey(read[1]), time.monotonic() - began)
        raise UserError(f"{self.name} stopped giving images; check its cable")

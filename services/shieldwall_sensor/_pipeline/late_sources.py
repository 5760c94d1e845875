"""Takes the place of a live source that was absent at start-up, and opens it when it comes."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from threading import Event, Thread
from typing import Generic, TypeVar

import numpy as np

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._protocol.frame import Device, Origin, Problem
from shieldwall_sensor._core.images import Image, ImageSource
from shieldwall_sensor._core.readings import REPEAT, Reading, Size, TouchSource

log = logging.getLogger("shieldwall")
T = TypeVar("T")
_RETRY = 1.0  # seconds


class _LateSource(Generic[T]):
    origin: Origin = "person"
    live = True

    def __init__(self, name: str, open_source: Callable[[], T], reason: UserError) -> None:
        self.name, self._open = name, open_source
        self._reason = str(reason)
        self._source: T | None = None

    def _wait(self, began: float) -> Iterator[tuple[float, Problem]]:
        """Yield the time and the problem while a thread tries to open the source."""
        done = Event()
        Thread(target=self._keep_trying, args=[done], daemon=True).start()
        try:
            while self._source is None:
                text = self._reason if self.name in self._reason else f"{self.name}: {self._reason}"
                yield monotonic() - began, Problem("absent", text)
                time.sleep(REPEAT)
        finally:
            done.set()

    def _keep_trying(self, done: Event) -> None:
        while self._source is None and not done.wait(_RETRY):
            try:
                self._source = self._open()
                log.info("%s has joined", self.name)
            except UserError as error:
                self._reason = str(error)


class LateCamera(_LateSource[ImageSource]):
    def images(self) -> Iterator[Image]:
        began, blank = monotonic(), np.zeros((120, 160), np.uint8)
        for now, problem in self._wait(began):
            yield Image(blank, now, missing=True, problem=problem)
        assert self._source
        delay = monotonic() - began
        for image in self._source.images():
            yield replace(image, time=image.time + delay)


class LateTouchSource(_LateSource[TouchSource]):
    def __init__(
        self, name: str, open_source: Callable[[], TouchSource], reason: UserError, is_tuio: bool
    ) -> None:
        super().__init__(name, open_source, reason)
        self.device: Device = "tuio" if is_tuio else "touchscreen"
        self.sees_outlines = is_tuio

    def readings(self, size: Size) -> Generator[Reading, None, None]:
        began = monotonic()
        for now, problem in self._wait(began):
            yield Reading(now, problems=(problem,))
        assert self._source
        delay = monotonic() - began
        for reading in self._source.readings(size):
            yield replace(reading, time=reading.time + delay)

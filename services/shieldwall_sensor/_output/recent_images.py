"""Keeps the last seconds of raw images, and writes them when `shieldwall mark` asks for them."""

import logging
import os
import threading
from collections import deque
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.raw_recording import RawWriter

_MAX_BYTES = 256_000_000  # for each source


class RecentImages:
    """`mark` writes a folder's path to the file `request`, since a sensor listens on no socket."""

    def __init__(self, request: Path, seconds: float) -> None:
        self._request, self._seconds = request, seconds
        self._sources: dict[str, tuple[Calibration | None, deque[Image]]] = {}
        self._lock = threading.Lock()  # each source may have a thread of its own
        with suppress(OSError):
            request.with_suffix(".taken").unlink()

    def add(self, source: str, calibration: Calibration | None, image: Image) -> None:
        with self._lock:
            images = self._sources.setdefault(source, (calibration, deque()))[1]
            if images and image.time < images[-1].time:  # a file has begun again
                images.clear()
            images.append(image)
            self._sources[source] = calibration, images  # a late camera brings its own
            while (
                image.time - images[0].time > self._seconds
                or len(images) * image.pixels.nbytes > _MAX_BYTES
            ):
                images.popleft()
        self.serve()

    def serve(self) -> None:
        """If there is a request, write the images on a thread, which then deletes the request."""
        # A state folder that cannot be used stops `mark`, which says so, and not the sensor.
        with self._lock, suppress(OSError):
            if self._request.exists():
                taken = self._request.replace(self._request.with_suffix(".taken"))
                copies = {name: (c, list(kept)) for name, (c, kept) in self._sources.items()}
                threading.Thread(target=_write, args=[taken, copies]).start()


def _write(request: Path, sources: dict[str, tuple[Calibration | None, list[Image]]]) -> None:
    try:
        folder = Path(os.fsdecode(request.read_bytes()))
        for number, (name, (calibration, images)) in enumerate(sources.items(), 1):
            path = folder / ("images.mcap" if number == 1 else f"images-{number}.mcap")
            with closing(RawWriter(path, False, name, calibration)) as writer:
                for image in images:
                    writer.add(replace(image, time=image.time - images[0].time))
    except (OSError, UserError) as error:
        logging.getLogger("shieldwall").warning("the marked images were not saved: %s", error)
    finally:
        with suppress(OSError):
            request.unlink()

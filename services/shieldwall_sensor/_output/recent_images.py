"""The last seconds of raw images, written out when `shieldwall mark` orders them."""

import logging
import os
import threading
from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.raw_recording import RawWriter

_MAX_BYTES = 256_000_000  # for each source


class RecentImages:
    """`mark` puts a folder's path in the file `order`. A sensor listens on no socket."""

    def __init__(self, order: Path, seconds: float) -> None:
        self._order, self._seconds = order, seconds
        self._sources: dict[str, tuple[Calibration | None, deque[Image]]] = {}
        self._lock = threading.Lock()  # each source may have a thread of its own
        order.with_suffix(".taken").unlink(missing_ok=True)

    def add(self, source: str, calibration: Calibration | None, image: Image) -> None:
        with self._lock:
            images = self._sources.setdefault(source, (calibration, deque()))[1]
            if images and image.time < images[-1].time:  # a file has begun again
                images.clear()
            images.append(image)
            while (
                image.time - images[0].time > self._seconds
                or len(images) * image.pixels.nbytes > _MAX_BYTES
            ):
                images.popleft()
        self.serve()

    def serve(self) -> None:
        """Take up an order, if there is one. With no images it is done at once."""
        with self._lock:
            if self._order.exists():
                taken = self._order.replace(self._order.with_suffix(".taken"))
                copies = {name: (c, list(kept)) for name, (c, kept) in self._sources.items()}
                threading.Thread(target=_write, args=[taken, copies]).start()


def _write(order: Path, sources: dict[str, tuple[Calibration | None, list[Image]]]) -> None:
    try:
        folder = Path(os.fsdecode(order.read_bytes()))
        for number, (name, (calibration, images)) in enumerate(sources.items(), 1):
            path = folder / ("images.mcap" if number == 1 else f"images-{number}.mcap")
            with closing(RawWriter(path, False, name, calibration)) as writer:
                for image in images:
                    writer.add(replace(image, time=image.time - images[0].time))
    except (OSError, UserError) as error:
        logging.getLogger("shieldwall").warning("the marked images were not saved: %s", error)
    finally:
        order.unlink(missing_ok=True)

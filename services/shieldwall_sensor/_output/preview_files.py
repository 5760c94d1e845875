"""Writes what the tracker sees to JPEG files, for as long as the operator's page asks for them."""

import math
from contextlib import suppress
from pathlib import Path

import cv2

from shieldwall._base.clock import wall_clock
from shieldwall._base.state_folder import PREVIEW_REQUEST, PREVIEW_SECONDS
from shieldwall_sensor._output.annotation import annotate
from shieldwall_sensor._pipeline.image_feed import TrackedImage

_INTERVAL = 0.2  # seconds between two files of one camera
_WIDTH = 640  # pixels, at most


class PreviewFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._checked: dict[int, float] = {}  # by camera

    def add(self, camera: int, tracked: TrackedImage) -> None:
        if abs((now := wall_clock()) - self._checked.get(camera, -math.inf)) < _INTERVAL:
            return
        self._checked[camera], path = now, self._folder / f"{camera}.jpg"
        with suppress(OSError):  # nobody has asked, or the folder cannot be written
            if now - (self._folder / PREVIEW_REQUEST).stat().st_mtime > PREVIEW_SECONDS:
                path.unlink()
                return
            image = annotate(tracked.image, tracked.raw, tracked.image_mm)
            zoom = min(_WIDTH / image.shape[1], 1)
            small = cv2.resize(image, None, fx=zoom, fy=zoom)
            # Not synced to disk, which would delay the next image
            path.with_suffix(".new").write_bytes(cv2.imencode(".jpg", small)[1].tobytes())
            path.with_suffix(".new").replace(path)

"""Writes the images of `track --render` to a video or a folder."""

from pathlib import Path

import cv2
import numpy as np

from shieldwall._base.errors import UserError
from shieldwall_sensor._core.images import Pixels

_CODECS = {".avi": "MJPG", ".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v"}
_SAMPLE = 8  # images from which the rate is measured; a camera's first ones come unevenly
_DEFAULT_INTERVAL, _MIN_INTERVAL = 1 / 30, 1e-3  # seconds


class VideoWriter:
    """Writes a video if the path ends like one, and else a folder of numbered PNG files."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._codec = _CODECS.get(path.suffix.lower())
        self._writer: cv2.VideoWriter | None = None
        self._waiting: list[tuple[Pixels, float]] = []  # until the rate is known
        self._count = 0
        if self._codec is None:
            if path.suffix and not path.is_dir():
                raise UserError(f"--render {path}: give a folder, or a {', '.join(_CODECS)} file")
            path.mkdir(parents=True, exist_ok=True)

    def add(self, image: Pixels, time: float) -> None:
        if self._codec is None:
            cv2.imencode(".png", image)[1].tofile(self._path / f"{self._count:05}.png")
        elif self._writer:
            self._writer.write(image)
        else:
            self._waiting.append((image, time))
            if len(self._waiting) == _SAMPLE:
                self._begin_video()
        self._count += 1

    def close(self) -> None:
        if self._waiting:
            self._begin_video()
        if self._writer:
            self._writer.release()

    def _begin_video(self) -> None:
        assert self._codec
        images, times = zip(*self._waiting, strict=True)
        self._waiting = []
        interval = float(np.median(np.diff(times))) if len(times) > 1 else _DEFAULT_INTERVAL
        code = cv2.VideoWriter.fourcc(*self._codec)
        rate = round(1 / max(interval, _MIN_INTERVAL), 2)
        self._writer = cv2.VideoWriter(str(self._path), code, rate, images[0].shape[1::-1])
        if not self._writer.isOpened():
            raise UserError(f"{self._path} cannot be written; check that its folder exists")
        for image in images:
            self._writer.write(image)

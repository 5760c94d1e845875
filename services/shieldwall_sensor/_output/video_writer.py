"""Where `track --render` puts its pictures."""

from pathlib import Path

import cv2
import numpy as np

from shieldwall._base.errors import UserError
from shieldwall_sensor._core.images import Pixels

_CODECS = {".avi": "MJPG", ".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v"}
_SAMPLE = 8  # pictures from which the rate is taken; a camera's first ones come unevenly
_USUAL, _SHORTEST = 1 / 30, 1e-3  # seconds between two pictures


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

    def add(self, picture: Pixels, time: float) -> None:
        if self._codec is None:
            cv2.imencode(".png", picture)[1].tofile(self._path / f"{self._count:05}.png")
        elif self._writer:
            self._writer.write(picture)
        else:
            self._waiting.append((picture, time))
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
        pictures, times = zip(*self._waiting, strict=True)
        self._waiting = []
        interval = float(np.median(np.diff(times))) if len(times) > 1 else _USUAL
        code, rate = cv2.VideoWriter.fourcc(*self._codec), round(1 / max(interval, _SHORTEST), 2)
        self._writer = cv2.VideoWriter(str(self._path), code, rate, pictures[0].shape[1::-1])
        if not self._writer.isOpened():
            raise UserError(f"{self._path} cannot be written; check that its folder exists")
        for picture in pictures:
            self._writer.write(picture)

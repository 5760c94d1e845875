"""Videos and folders of images."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from shieldwall._errors import UserError
from shieldwall._frame import Origin
from shieldwall._text import read_bytes
from shieldwall_sensor._images import Image, to_grey

_ASSUMED_RATE = 30.0
_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}


class Video:
    origin: Origin = "replay"
    live = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        if not read_bytes(path, 1):
            raise UserError(f"{path} is empty; give a video or a folder of images")
        if next(self.images(), None) is None:
            raise UserError(f"{path} is not a video that OpenCV can read; try an AVI or MP4 file")

    def images(self) -> Iterator[Image]:
        capture = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG)
        try:
            rate = capture.get(cv2.CAP_PROP_FPS)
            rate = rate if math.isfinite(rate) and 1 <= rate <= 1000 else _ASSUMED_RATE
            number = 0
            while (read := capture.read())[0]:
                yield Image(to_grey(read[1]), number / rate)
                number += 1
        finally:
            capture.release()


class Folder:
    origin: Origin = "replay"
    live = False

    def __init__(self, path: Path) -> None:
        self.name = path.resolve().name
        files = (p for p in path.iterdir() if p.suffix.lower() in _SUFFIXES and p.name[0] != ".")
        self._paths = sorted(files, key=_natural_order)
        if not self._paths:
            raise UserError(f"{path} holds no images; it needs files such as 1.png, 2.png")

    def images(self) -> Iterator[Image]:
        shape = None
        for number, path in enumerate(self._paths):
            data = np.frombuffer(read_bytes(path), np.uint8)
            pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH) if len(data) else None
            if pixels is None:
                raise UserError(f"{path} is not a readable image; mend or remove it")
            if pixels.shape != (shape := shape or pixels.shape):
                raise UserError(f"{path} differs in size from {self._paths[0].name}; remove it")
            yield Image(to_grey(pixels), number / _ASSUMED_RATE)


def _natural_order(path: Path) -> list[str | int]:
    """2.png comes before 10.png."""
    pieces = re.split(r"([0-9]+)", path.name.lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

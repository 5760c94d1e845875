"""Image sources that read a video file or a folder of images."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_bytes
from shieldwall._protocol.frame import Origin
from shieldwall_sensor._core.images import Image, to_grey

_ASSUMED_RATE = 30.0
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
_DEPTH_SAMPLES = 300  # images that are looked at to find how many bits a folder uses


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
    """A folder of image files in natural order, or a single image file."""

    origin: Origin = "replay"
    live = False

    def __init__(self, path: Path) -> None:
        self.name = path.resolve().name
        self._paths = [path]
        if path.is_dir():
            files = (p for p in path.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES)
            shown = (p for p in files if p.name[0] != "." and not p.is_dir())
            self._paths = sorted(shown, key=_natural_order)
        if not self._paths:
            raise UserError(f"{path} holds no images; it needs files such as 1.png, 2.png")

    def images(self) -> Iterator[Image]:
        shape = None
        for number, path in enumerate(self._paths):
            pixels = _decode(path)
            if pixels.shape != (shape := shape or pixels.shape):
                raise UserError(f"{path} differs in size from {self._paths[0].name}; remove it")
            grey = pixels if pixels.dtype == np.uint8 else to_grey(pixels, self._white)
            yield Image(grey, number / _ASSUMED_RATE)

    @cached_property
    def _white(self) -> float:
        """The value of white in the whole folder. Cameras put 10 or 12 bits in 16-bit files."""
        sample = self._paths[:: math.ceil(len(self._paths) / _DEPTH_SAMPLES)]
        brightest = max(float(np.nan_to_num(_decode(path)).max()) for path in sample)
        depths = (2**bits - 1 for bits in (1, 8, 10, 12, 14, 16))  # floats run from 0 to 1
        return next((white for white in depths if brightest <= white), brightest)


def _decode(path: Path) -> npt.NDArray[Any]:
    data = np.frombuffer(read_bytes(path), np.uint8)
    try:
        pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH) if len(data) else None
    except cv2.error:
        pixels = None
    if pixels is None:
        raise UserError(f"{path} is not a readable image; mend or remove it")
    return pixels


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Return a sort key by which 2.png comes before 10.png."""
    pieces = re.split(r"([0-9]+)", path.stem.lower())
    return [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)], path.name

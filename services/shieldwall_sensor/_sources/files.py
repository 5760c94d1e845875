"""Image sources that read a video file or a folder of images."""

import math
import re
import struct
import warnings
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import numpy.typing as npt
import PIL.Image
from PIL import TiffImagePlugin as tiff

from shieldwall._base.errors import UserError
from shieldwall._base.text import check_file_size, read_bytes
from shieldwall._protocol.frame import Origin
from shieldwall_sensor._core.images import MAX_SIDE, Image, to_grey, white_of
from shieldwall_sensor._core.readings import LONGEST_PAUSE
from shieldwall_sensor._sources.evdev.evemu import HOW_TO_RECORD

_ASSUMED_RATE = 30.0
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp"}
_DEPTH_SAMPLES = 300  # images that are looked at to find how many bits a folder uses
MAX_IMAGES = 500_000  # in a folder
_MAX_IMAGE_BYTES = 256_000_000
_STAMP_ROUNDING = 0.001  # seconds; Matroska stamps a steady video in whole milliseconds
_TEXT_AS_VIDEO = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg draws a .txt file as a terminal would


class Video:
    origin: Origin = "replay"
    live = False

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, path
        if not read_bytes(path, 1):
            raise UserError(f"{path} is empty; give a video or a folder of images")
        if next(self.images(), None) is None:
            raise UserError(
                f"{path} is not a video that OpenCV can read, nor a log of touches; "
                f"try an AVI or MP4 file, or {HOW_TO_RECORD}"
            )

    def images(self) -> Iterator[Image]:
        capture = cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG)
        try:
            if capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_AS_VIDEO:
                return
            sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
            _check_size(self._path, *(round(capture.get(side)) for side in sides))
            rate = capture.get(cv2.CAP_PROP_FPS)
            clock = _VideoClock(rate if 1 <= rate <= 1000 else _ASSUMED_RATE)
            while (read := capture.read())[0]:
                yield Image(to_grey(read[1]), clock.time(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000))
        finally:
            capture.release()


class _VideoClock:
    """Turns a video's time stamps into rising times. Where they do not rise, it uses the rate."""

    def __init__(self, rate: float) -> None:
        self._rate, self._count = rate, 0
        self._stamp = self._time = 0.0

    def time(self, stamp: float) -> float:
        if self._count:
            step = stamp - self._stamp
            self._time += min(step, LONGEST_PAUSE) if step > 0 else 1 / self._rate
        steady = self._count / self._rate
        self._stamp, self._count = stamp, self._count + 1
        return steady if abs(self._time - steady) < _STAMP_ROUNDING else self._time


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
            self._paths = sorted(islice(shown, MAX_IMAGES + 1), key=_natural_order)
        if len(self._paths) > MAX_IMAGES:
            raise UserError(f"{path} holds over the limit of {MAX_IMAGES:,} images; split it")
        if not self._paths:
            raise UserError(f"{path} holds no images; it needs files such as 1.png, 2.png")
        _decode(self._paths[0])  # so that a bad one is refused at once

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
        return white_of(brightest, (1, 8, 10, 12, 14, 16))  # floats run from 0 to 1


def _decode(path: Path) -> npt.NDArray[Any]:
    check_file_size(path, _MAX_IMAGE_BYTES)
    data = read_bytes(path, _MAX_IMAGE_BYTES)
    try:
        _check_size(path, *_stated_size(data))
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH)
    except PIL.Image.DecompressionBombError:
        raise _too_large(path, "") from None
    except (cv2.error, OSError, ValueError, TypeError, KeyError, SyntaxError, struct.error):
        pixels = None
    if pixels is None:
        raise UserError(f"{path} is not a readable image; mend or remove it")
    return pixels


def _stated_size(data: bytes) -> tuple[int, int]:
    """Read an image's size from its header. OpenCV can only tell it after decoding."""
    file = BytesIO(data)
    with warnings.catch_warnings(action="ignore"):
        if data[:4] not in (b"II*\0", b"MM\0*"):
            return PIL.Image.open(file).size
        tags = tiff.ImageFileDirectory_v2(data[:8])  # Pillow opens fewer kinds of TIFF than OpenCV
        file.seek(tags.next)
        tags.load(file)
        return int(tags[tiff.IMAGEWIDTH]), int(tags[tiff.IMAGELENGTH])


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise _too_large(path, f"{width}×{height}, ")


def _too_large(path: Path, size: str) -> UserError:
    return UserError(f"{path} is {size}over the limit of {MAX_SIDE} pixels a side; scale it down")


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Return a sort key by which 2.png comes before 10.png."""
    pieces = re.split(r"([0-9]+)", path.stem.lower())
    return [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)], path.name

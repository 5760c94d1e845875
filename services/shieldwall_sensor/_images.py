"""Where images come from: one interface for cameras, files and the demo."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._frame import Origin

Pixels = npt.NDArray[np.uint8]


@dataclass(frozen=True, slots=True, eq=False)
class Image:
    pixels: Pixels  # grey
    time: float  # seconds from the source's first image
    ignored: Pixels | None = None  # not zero where the tracker is not to look


class ImageSource(Protocol):
    name: str
    origin: Origin
    live: bool  # a live source keeps its own pace; the others are paced by their images' times

    def images(self) -> Iterator[Image]:
        """From the beginning, each time that it is called."""


def to_grey(pixels: npt.NDArray[Any]) -> Pixels:
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return pixels

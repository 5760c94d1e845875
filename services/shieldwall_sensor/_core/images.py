"""The image type, and the interface that cameras, files and the demo share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import cv2
import numpy as np
import numpy.typing as npt

from shieldwall._protocol.frame import Origin, Problem

Pixels = npt.NDArray[np.uint8]
MAX_SIDE = 8192  # pixels, of an image in any file


@dataclass(frozen=True, slots=True, eq=False)
class Image:
    pixels: Pixels  # grey
    time: float  # seconds from the source's first image
    ignored: Pixels | None = None  # not zero where the tracker is not to look
    missing: bool = False  # the camera is disconnected, and the pixels are a black placeholder
    problem: Problem | None = None  # why it is missing, if the camera was not simply unplugged

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


class ImageSource(Protocol):
    name: str
    origin: Origin
    live: bool  # a live source keeps its own pace; the others are paced by their images' times

    def images(self) -> Iterator[Image]:
        """Yield the images, starting from the first one on every call."""


def white_of(brightest: float, depths: tuple[int, ...]) -> float:
    """Return white in the fewest of these bits that hold `brightest`. Cameras fill few of 16."""
    return next((2**bits - 1 for bits in depths if brightest <= 2**bits - 1), brightest)


def to_grey(pixels: npt.NDArray[Any], white: float = 65535) -> Pixels:
    """Convert to 8-bit grey. `white` is the highest value in an image of more than 8 bits."""
    if pixels.ndim == 3:
        colour = pixels.shape[2] >= 3
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if colour else pixels[:, :, 0].copy()
    if pixels.dtype != np.uint8:
        scaled = np.nan_to_num(pixels.astype(np.float32)) * (255 / white)
        pixels = scaled.round().clip(0, 255).astype(np.uint8)
    return pixels

"""The content of a `PageWindow`."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from shieldwall._protocol.looks import Look


@dataclass(frozen=True)
class Page:
    """A look, drawn over an optional image."""

    size: tuple[float, float]  # it is scaled to fit the window, like a table
    look: Look
    image: npt.NDArray[np.uint8] | None = None  # in BGR order; drawn at the top left
    image_size: tuple[float, float] = (0.0, 0.0)

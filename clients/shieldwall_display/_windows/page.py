"""What a window with no socket is handed to draw."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from shieldwall._protocol.looks import Look


@dataclass(frozen=True)
class Page:
    size: tuple[float, float]  # fitted into the window as a table would be
    look: Look
    picture: npt.NDArray[np.uint8] | None = None  # blue, green, red; lies at the top left
    picture_size: tuple[float, float] = (0.0, 0.0)

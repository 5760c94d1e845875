"""The network's input and output, as the tracker and the training both see them.

The input is the difference from the empty table, with fingers positive, at a size at which a
fingertip's radius is within `RADII`. The output has one cell for each 2×2 pixels.
"""

from typing import Any

import cv2
import numpy as np
import numpy.typing as npt

RADII = 2.1, 4.4  # pixels
USUAL_RADIUS = 3.0
STRIDE = 8  # the input's sides are multiples of this

# The output's channels. TIP, DOWN and THING are logits.
TIP = 0  # a fingertip presses here
OFFSET = slice(1, 3)  # from the cell's middle to that fingertip, in cells
DIRECTION = slice(3, 5)  # a unit vector away from the hand; shorter where that is in doubt
SIZE = 5  # the logarithm of the fingertip's radius over USUAL_RADIUS
DOWN = 6  # what is here lies on the glass
THING = slice(7, 11)  # for each pixel of the cell, row by row: it is part of a hand or an object
CHANNELS = 11

_AROUND = np.ones((11, 11), np.uint8)


def encode(relief: npt.NDArray[Any]) -> npt.NDArray[np.float32]:
    """Two planes from a difference in units of the noise: on a compressed scale, and as a share
    of the largest difference nearby."""
    planes = np.empty((2, *relief.shape), np.float32)
    size = np.abs(relief)
    np.divide(relief, cv2.blur(cv2.dilate(size, _AROUND), (9, 9)) + 5, out=planes[1])
    size += 6
    np.divide(relief, np.sqrt(size * np.sqrt(size)) * 1.5, out=planes[0])
    return planes

"""Runs the network that `shieldwall_sensor._training` makes."""

from functools import cache
from importlib.resources import files

import cv2
import onnxruntime

from shieldwall_sensor._vision.arrays import Array, Box, crop, size_of
from shieldwall_sensor._vision.encoding import STRIDE, encode

_LEAST = 48  # pixels on a side; the network has not been trained with less context


def infer(relief: Array, tile: Box, kept: Box) -> Array:
    """Run the network on a tile of a difference that is in units of the noise.

    Return the maps that `encoding` describes, for a box within the tile.
    """
    (left, right), (top, bottom) = map(_span, tile[:2], tile[2:], size_of(relief))
    part = crop(relief, (left, top, right, bottom))
    if (below := bottom - top - part.shape[0]) + (beside := right - left - part.shape[1]):
        part = cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    maps: Array = _session().run(None, {"planes": encode(part)[None]})[0][0]
    return crop(maps, (kept[0] - left, kept[1] - top, kept[2] - left, kept[3] - top), 2)


def _span(start: int, end: int, limit: int) -> tuple[int, int]:
    """Return a range around this one, of a length that the network takes. Its start is even."""
    length = max(end - start + (start - end) % STRIDE, _LEAST)
    start = max(min(start - (length - end + start) // 4 * 2, limit - length + 1 & ~1), 0)
    return start, start + length


@cache
def _session() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # tiles are small, and each camera has its own thread
    options.enable_mem_pattern = False  # it would keep a plan for every size of tile
    model = files("shieldwall_sensor._vision").joinpath("network.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

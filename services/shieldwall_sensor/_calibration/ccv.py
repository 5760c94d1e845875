"""Imports Community Core Vision's (CCV) calibration.xml.

The file holds the camera's pixel for each point of a grid, row by row, and the part of the screen
that the grid spans. It does not hold the size of the camera's image.
"""

import math
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_text
from shieldwall._config.schema import Config
from shieldwall._geometry.motion import Ring, stretched
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._calibration.fitting import FitError, PointPairs, fit

_USUAL_SIZES = (320, 240), (640, 480), (800, 600), (1024, 768), (1280, 720), (1920, 1080)
_MAX_CELLS = 30  # along one side


def import_ccv(path: Path, config: Config, image: tuple[int, int] | None = None) -> Calibration:
    """Read a CCV file. `image` defaults to the smallest usual size that holds every point."""
    try:
        pixels, targets = _read_grid(path)
        image = _image_size(pixels, image, config)
        # CCV's targets are screen positions, and the table may be rotated on the screen.
        middle = 0.5 + 0.5j
        targets = (targets - middle) * (-1j) ** (config.display.rotation // 90) + middle
        seen = stretched(pixels, (1 / image[0], 1 / image[1]))
        pairs = PointPairs(seen, targets, tuple(range(1, len(seen) + 1)), image, config.size)
        # CCV's mesh passes through every point, so an exact fit keeps the table's behaviour.
        return Calibration.of(pairs, *fit(pairs, exact=True), config)
    except FitError as reason:
        raise UserError(
            f"{path} cannot be used: {reason}; run `shieldwall calibrate` to make a new calibration"
        ) from None


def _read_grid(path: Path) -> tuple[Ring, Ring]:
    text = re.sub(r"<\?xml.*?\?>", "", read_text(path), flags=re.DOTALL)
    try:
        root = ElementTree.fromstring(f"<file>{text}</file>")  # the file has two root elements
    except ElementTree.ParseError as error:
        raise FitError(f"it is not whole XML ({error})") from None
    if len(screens := root.findall(".//SCREEN")) != 1:
        raise FitError("it holds several cameras" if screens else "it is not CCV's calibration.xml")
    screen = screens[0]
    columns, rows = (_number(screen, f"GRIDMESH/GRID{axis}") for axis in "XY")
    if not all(cells.is_integer() and 1 <= cells <= _MAX_CELLS for cells in (columns, rows)):
        raise FitError(f"its grid of {columns:g} by {rows:g} cells is not one that CCV makes")
    box = 0.0, 0.0, 1.0, 1.0
    if screen.find("BOUNDINGBOX") is not None:
        left, top = _number(screen, "BOUNDINGBOX/ulx"), _number(screen, "BOUNDINGBOX/uly")
        box = left, top, _number(screen, "BOUNDINGBOX/lrx"), _number(screen, "BOUNDINGBOX/lry")
    if min(box[2] - box[0], box[3] - box[1]) < 0.05 or max(map(abs, box)) > 2:
        raise FitError("its bounding box does not span the screen")
    across = np.linspace(box[0], box[2], int(columns) + 1)
    targets = np.add.outer(1j * np.linspace(box[1], box[3], int(rows) + 1), across).ravel()
    pixels = [complex(_number(p, "X"), _number(p, "Y")) for p in screen.findall("POINT")]
    if len(pixels) != len(targets):
        raise FitError(f"it has {len(pixels)} points, and its grid needs {len(targets)}")
    return np.array(pixels), targets


def _number(parent: ElementTree.Element, name: str) -> float:
    if (text := parent.findtext(name)) is None:
        raise FitError(f"a {parent.tag} has no {name}")
    try:
        value = float(text.replace(",", "."))  # some locales write a decimal comma
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise FitError(f"{name} is {text.strip()[:20]!r}, which is not a number")
    return value


def _image_size(pixels: Ring, given: tuple[int, int] | None, config: Config) -> tuple[int, int]:
    own = config.camera.width, config.camera.height
    right, bottom = pixels.real.max(), pixels.imag.max()
    if min(pixels.real.min(), pixels.imag.min()) < -1:
        raise FitError("some points lie outside the camera's image")
    for width, height in [given] if given else sorted([own, *_USUAL_SIZES], key=math.prod):
        if right <= width and bottom <= height:
            return width, height
    raise FitError(
        f"its points reach {right:.0f}, {bottom:.0f}, outside the image (see --camera-size)"
    )

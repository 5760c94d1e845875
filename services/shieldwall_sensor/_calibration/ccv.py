"""Imports the calibration of Community Core Vision (CCV).

Its calibration.xml holds the camera's pixel for each point of a grid, row by row, and the part of
the screen that the grid spans. CCV 1.5's multiplexer_settings.xml holds the points as fractions of
the image, and they span the whole screen. Neither holds the size of the camera's image.
"""

import logging
import math
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_text
from shieldwall._config.schema import Config
from shieldwall._geometry.motion import Ring, stretched
from shieldwall_sensor._calibration.calibration import Calibration
from shieldwall_sensor._calibration.fitting import FitError, PointPairs, find_outliers, fit

log = logging.getLogger("shieldwall")
_USUAL_SIZES = (320, 240), (640, 480), (800, 600), (1024, 768), (1280, 720), (1920, 1080)
_MAX_CELLS = 30  # along one side
_MAX_BYTES = 1_000_000
_FAR_OFF = 3  # tolerances by which a point must disagree with the rest to be warned of
_WHOLE_SCREEN = 0.0, 0.0, 1.0, 1.0


def import_ccv(path: Path, config: Config, image: tuple[int, int] | None = None) -> Calibration:
    """Read a CCV file. `image` defaults to the smallest usual size that holds every point."""
    try:
        root = _parse(path)
        if (multiplexer := root.find(".//MULTIPLEXER[CAMERAS]")) is not None:
            image = image or (config.camera.width, config.camera.height)
            seen, targets = _read_multiplexer(multiplexer)
        else:
            pixels, targets = _read_screen(root)
            image = _image_size(pixels, image, config)
            seen = stretched(pixels, (1 / image[0], 1 / image[1]))
        # CCV's targets are screen positions, and the table may be rotated on the screen.
        middle = 0.5 + 0.5j
        targets = (targets - middle) * (-1j) ** (config.display.rotation // 90) + middle
        pairs = PointPairs(seen, targets, tuple(range(1, len(seen) + 1)), image, config.size)
        return _fit(pairs, config)
    except FitError as reason:
        raise UserError(
            f"{path} cannot be used: {reason}; run `shieldwall calibrate` to make a new calibration"
        ) from None


def _fit(pairs: PointPairs, config: Config) -> Calibration:
    """Fit through every point, as CCV's mesh does. If that fails, leave out the outliers."""
    outliers: dict[int, float] = {}
    with suppress(FitError):  # the fit below gives the better reason
        outliers = {
            n: mm for n, mm in find_outliers(pairs).items() if mm > _FAR_OFF * pairs.tolerance
        }
    try:
        fitted, outcome = fit(pairs, exact=True), "it is kept, so touches near it are off as in CCV"
    except FitError as reason:
        for number in outliers:
            pairs = pairs.without(pairs.numbers.index(number))
        try:
            fitted, outcome = fit(pairs, exact=True), "it is left out"
        except FitError:
            raise reason from None
    if not outliers and (errors := fitted[1]).max() > 2 * _FAR_OFF * pairs.tolerance:
        outliers = {pairs.numbers[errors.argmax()]: errors.max()}  # too few points to be sure
    for number, mm in sorted(outliers.items()):
        remedy = "`shieldwall calibrate` makes a better calibration"
        log.warning("point %d is %.0f mm off the rest; %s; %s", number, mm, outcome, remedy)
    return Calibration.of(pairs, *fitted, config)


def _parse(path: Path) -> ElementTree.Element:
    text = re.sub(r"<\?xml[^<>]*>", "", read_text(path, _MAX_BYTES))
    try:
        return ElementTree.fromstring(f"<file>{text}</file>")  # it may have two root elements
    except ElementTree.ParseError as error:
        raise FitError(f"it is not whole XML ({error})") from None


def _read_screen(root: ElementTree.Element) -> tuple[Ring, Ring]:
    if len(screens := root.findall(".//SCREEN")) != 1:
        other = "it is not CCV's calibration.xml or multiplexer_settings.xml"
        raise FitError("it holds several cameras" if screens else other)
    screen, box = screens[0], _WHOLE_SCREEN
    if screen.find("BOUNDINGBOX") is not None:
        left, top = _number(screen, "BOUNDINGBOX/ulx"), _number(screen, "BOUNDINGBOX/uly")
        box = left, top, _number(screen, "BOUNDINGBOX/lrx"), _number(screen, "BOUNDINGBOX/lry")
    if min(box[2] - box[0], box[3] - box[1]) < 0.05 or max(map(abs, box)) > 2:
        raise FitError("its bounding box does not span the screen")
    cells = _number(screen, "GRIDMESH/GRIDX"), _number(screen, "GRIDMESH/GRIDY")
    return _read_grid(screen.findall("POINT"), cells, box)


def _read_multiplexer(settings: ElementTree.Element) -> tuple[Ring, Ring]:
    if len(cameras := settings.findall("CAMERAS/CAMERA[POINTARRAY]")) != 1:
        raise FitError("it holds several cameras" if cameras else "it holds no calibrated camera")
    cells = _number(settings, "CALIBRATIONGRID/WIDTH"), _number(settings, "CALIBRATIONGRID/HEIGHT")
    seen, targets = _read_grid(cameras[0].findall("POINTARRAY/POINT"), cells, _WHOLE_SCREEN)
    if max(np.abs(seen.real - 0.5).max(), np.abs(seen.imag - 0.5).max()) > 0.51:
        raise FitError("some points lie outside the camera's image")
    return seen, targets


def _read_grid(
    points: list[ElementTree.Element], cells: tuple[float, float], box: tuple[float, ...]
) -> tuple[Ring, Ring]:
    """Return the grid's points in the image, and their targets within `box` on the screen."""
    columns, rows = cells
    if not all(side.is_integer() and 1 <= side <= _MAX_CELLS for side in cells):
        raise FitError(f"its grid of {columns:g} by {rows:g} cells is not one that CCV makes")
    across = np.linspace(box[0], box[2], int(columns) + 1)
    targets = np.add.outer(1j * np.linspace(box[1], box[3], int(rows) + 1), across).ravel()
    if len(points) != len(targets):
        raise FitError(f"it has {len(points)} points, and its grid needs {len(targets)}")
    return np.array([complex(_number(p, "X"), _number(p, "Y")) for p in points]), targets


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

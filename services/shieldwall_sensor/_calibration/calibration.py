"""Reads and writes the file that holds each source's calibration (see docs/setting-up.md)."""

import cmath
import json
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationError

from shieldwall._base.errors import UserError
from shieldwall._base.store import replace_keeping_backup
from shieldwall._base.text import read_text
from shieldwall._config.schema import Config
from shieldwall._geometry.motion import stretched, to_points
from shieldwall._protocol.frame import Points
from shieldwall_sensor._calibration.fitting import PointPairs
from shieldwall_sensor._calibration.mapping import Mapping, Number, Pair, Stored
from shieldwall_sensor._core.fingertips import Fingertips

_FORMAT, _VERSION = "shieldwall.calibration", 1
_MAX_BYTES = 16_000_000
_Side = Annotated[int, Field(ge=1, le=65536)]


class CalibrationPoint(Stored):
    number: int
    target: Pair
    seen: Pair
    error_mm: Number


class Layout(Stored):
    """The settings that decide where on the glass a table position is drawn."""

    shape: float  # width over height
    rotation: int
    margins: tuple[int, int, int, int]

    @staticmethod
    def of(config: Config) -> "Layout":
        shape = round(config.size[0] / config.size[1], 3)
        return Layout(shape=shape, rotation=config.display.rotation, margins=config.display.margins)


class Calibration(Stored):
    image: tuple[_Side, _Side]
    layout: Layout
    mapping: Mapping
    points: tuple[CalibrationPoint, ...] = ()
    fingertips: Fingertips | None = None

    @staticmethod
    def of(pairs: PointPairs, mapping: Mapping, errors: Points, config: Config) -> "Calibration":
        places = (to_points(ring).round(6).tolist() for ring in (pairs.targets, pairs.seen))
        rows = zip(pairs.numbers, *places, errors.round(2).tolist(), strict=True)
        points = tuple(
            CalibrationPoint(number=n, target=t, seen=s, error_mm=e) for n, t, s, e in rows
        )
        return Calibration(
            image=pairs.image, layout=Layout.of(config), mapping=mapping, points=points
        )

    def orientation(self, table: tuple[float, float]) -> str:
        """Describe the image's mirroring and rotation. A mirror is taken to swap left and right."""
        centre = np.array([complex(*self.mapping.centre)])
        _, _, along_y = self.mapping.derivatives(centre)
        down = complex(stretched(along_y, table)[0])
        turn = round(90 - math.degrees(cmath.phase(down))) % 360
        mirroring = "mirrored" if self.mapping.determinant(centre)[0] < 0 else "not mirrored"
        return f"{mirroring}, and turned by {min(turn, 360 - turn)}°"

    def misfit(self, name: str, image: tuple[int, int]) -> str | None:
        """Return an error message if `image` has another aspect ratio, and so another view."""
        (width, height), (across, down) = self.image, image
        if abs(width * down / (height * across) - 1) < 0.01:
            return None
        return (
            f"{name} was calibrated at {width}×{height} and now gives {across}×{down}; "
            "go back to that size, or run `shieldwall calibrate`"
        )

    def staleness(self, name: str, config: Config) -> str | None:
        if self.layout == Layout.of(config):
            return None
        return (
            f"the table's shape, rotation or margins have changed since {name} was calibrated; "
            "run `shieldwall calibrate`"
        )


def read_calibration(fields: object, where: object) -> Calibration:
    try:
        return Calibration.model_validate(fields)
    except ValidationError as failure:
        error = failure.errors()[0]
        reason = f"{'.'.join(map(str, error['loc']))}: {error['msg'].lower()}"
        raise _damaged(where, reason) from None


def load_calibration(path: Path, names: list[str]) -> Calibration | None:
    """Return the calibration that is stored under any of a source's names."""
    entries = _read_entries(path)
    return next((read_calibration(entries[n], path) for n in names if n in entries), None)


def calibrated_sources(path: Path) -> list[str]:
    return list(_read_entries(path))


def save_calibration(path: Path, names: list[str], calibration: Calibration) -> None:
    """Store a calibration under the source's first name, and keep those of other sources."""
    try:
        entries = {name: v for name, v in _read_entries(path).items() if name not in names}
    except _Damaged:
        entries = {}  # calibrating again is the remedy, and the old file is kept beside the new
    entries[names[0]] = calibration.model_dump(exclude_none=True)
    text = json.dumps({"format": _FORMAT, "version": _VERSION, "sources": entries}, indent=2)
    # A list of numbers goes on one line.
    text = re.sub(r"\[\n[-+\d\s.,e]+\]", lambda found: json.dumps(json.loads(found[0])), text)
    replace_keeping_backup(path, f"{text}\n".encode())


def check_replaceable(path: Path) -> None:
    """Raise the error that saving would raise, before the user has touched every target."""
    with suppress(_Damaged):
        _read_entries(path)


class _Damaged(UserError):
    """The file is a calibration file, but its content cannot be read."""


def _damaged(where: object, reason: str) -> _Damaged:
    return _Damaged(f"{where} holds a damaged calibration ({reason}); run `shieldwall calibrate`")


def _read_entries(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    text = read_text(path, _MAX_BYTES)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip("\0 \n")[:1] in ("{", ""):
            raise _damaged(path, "it is not JSON") from error
        fields = None
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise UserError(
            f"{path} is not a Shieldwall calibration; set sensor.calibration to another name "
            "(`shieldwall calibrate --import` reads Community Core Vision's)"
        )
    if fields.get("version") != _VERSION:
        raise UserError(
            f"{path} has calibration format {fields.get('version')}, which this release cannot "
            "read; upgrade Shieldwall"
        )
    if not isinstance(entries := fields.get("sources"), dict):
        raise _damaged(path, "it lists no sources")
    return entries

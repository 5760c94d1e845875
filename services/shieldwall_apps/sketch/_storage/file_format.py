"""Encodes and decodes canvas files. docs/sketch.md describes the format."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import msgpack
import numpy as np

from .._model.ink import Mark
from .._model.pacing import paced, spend
from .._model.points import Floats, to_complex

SUFFIX = ".canvas"
CURRENT = "current"  # the name of the canvas that is on the table
_FORMAT = "shieldwall-canvas"
_VERSION = 1
_FAR = 1e5  # mm


class BadCanvas(ValueError):
    """A canvas file cannot be opened. The text completes the sentence "The file ..."."""


class State(IntEnum):
    """What was happening to a drawing when it was saved."""

    RESTING = 0
    FLOATING = 1  # it may overlap others
    UNFINISHED = 2  # a stroke that was still being drawn, and merges with what it crosses
    PARTLY_ERASED = 3  # it was being erased, and may be in several pieces


@dataclass(frozen=True)
class Figure:
    """A drawing as a file stores it. Its marks are in table coordinates."""

    marks: list[Mark]
    group: int = 0
    state: int = State.RESTING


@dataclass(frozen=True)
class Document:
    """The content of a canvas file."""

    size: tuple[float, float]
    figures: list[Figure]


def is_name(name: object) -> bool:
    """Return whether it is letters of any script, with their marks, digits and a few signs."""
    if not (isinstance(name, str) and len(name) <= 60):
        return False
    bare = name[:1] + "".join(c for c in name[1:] if not unicodedata.category(c).startswith("M"))
    return bool(re.fullmatch(r"\w[\w .\u200c\u200d-]*", bare))  # Persian and Sinhala use joiners


def archive_name(data: bytes) -> str:
    """Return a name made from the content's hash. An app has no clock to name files by."""
    spend(len(data) / 1000)
    return f"archive-{hashlib.sha256(data).hexdigest()[:10]}"


def join_marks(marks: Sequence[bytes]) -> bytes:
    return b"".join([msgpack.Packer().pack_array_header(len(marks)), *marks])


def assemble(size: Iterable[float], ink: bytes, ink_crc: int, places: Floats) -> bytes:
    """Return a canvas file. `ink` is the drawings' joined marks; `places` has a row for each."""
    spend(len(ink) / 1500)
    rows = places.astype("<f8").tobytes()
    fields = {"format": _FORMAT, "version": _VERSION, "size": [float(side) for side in size]}
    packer = msgpack.Packer()
    head = [packer.pack(item) for pair in fields.items() for item in pair]
    head += map(packer.pack, ("crc", zlib.crc32(rows, ink_crc), "places", rows, "ink"))
    # The ink, nearly all of the file, is copied only once: it follows a bare "bin 32" header.
    return b"".join([packer.pack_map_header(6), *head, b"\xc6", len(ink).to_bytes(4), ink])


def encode(document: Document) -> bytes:
    figures = document.figures
    ink = b"".join(join_marks([mark.encode() for mark in figure.marks]) for figure in figures)
    places = np.array([(0, 0, 0, 1, figure.group, figure.state) for figure in figures], float)
    return assemble(document.size, ink, zlib.crc32(ink), places)


def decode(data: bytes) -> Document:
    """Return the canvas in `data`, or raise BadCanvas."""
    spend(len(data) / 500)
    try:
        fields = msgpack.unpackb(data, max_array_len=4096, max_map_len=4096)
    except (ValueError, TypeError, msgpack.UnpackException):
        raise BadCanvas("is cut short, or is no canvas") from None
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise BadCanvas("is no canvas")
    if fields.get("version") != _VERSION:
        raise BadCanvas("is from a later release of Shieldwall, which is needed to open it")
    try:
        return _read(fields)
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
        raise BadCanvas(f"is damaged ({error})") from None


def _read(fields: dict[str, Any]) -> Document:
    ink, rows, size = fields.get("ink"), fields.get("places"), fields.get("size")
    if not (isinstance(ink, bytes) and isinstance(rows, bytes) and isinstance(size, list)):
        raise ValueError("it lacks its ink, its places or its size")
    if zlib.crc32(rows, zlib.crc32(ink)) != fields.get("crc"):
        raise ValueError("its checksum is wrong")
    width, height = (_number(side, "size", 1, _FAR) for side in size)
    stream = msgpack.Unpacker(max_buffer_size=len(ink) + 1)
    stream.feed(ink)
    drawings, places = list(paced(stream, 2)), _rows(rows, "<f8", 6).tolist()
    if len(drawings) != len(places):
        raise ValueError("its drawings and their places differ in number")
    figures = []
    for strands, (x, y, angle, scale, group, state) in paced(zip(drawings, places, strict=True), 6):
        if not (isinstance(strands, list) and strands):
            raise ValueError("a drawing has no strands")
        turn = _number(scale, "a scale", 1e-6, 1e6) * np.exp(1j * angle)
        marks = [_read_mark(strand, turn, complex(x, y)) for strand in paced(strands, 20)]
        figures.append(Figure(marks, int(group), int(state)))
    return Document((width, height), figures)


def _read_mark(strand: object, turn: complex, at: complex) -> Mark:
    match strand:
        case [int(rgba), width, bytes(packed), *_]:
            points = to_complex(_rows(packed, "<f4", 2)) * turn + at
            if len(points) < 2 or not np.abs(points).max() < _FAR:
                raise ValueError("a strand has fewer than two points, or lies far off the table")
            width = _number(width, "a width", 0, 1000) * float(abs(turn))
            red, green, blue, alpha = rgba.to_bytes(4)
            return Mark(points, width, (red, green, blue, alpha))
    raise ValueError("a strand lacks its colour, its width or its points")


def _number(value: object, name: str, low: float, high: float) -> float:
    if isinstance(value, int | float) and low <= value <= high:
        return float(value)
    raise ValueError(f"{name} must be a number from {low:g} to {high:g}")


def _rows(data: bytes, dtype: str, columns: int) -> Floats:
    if not np.isfinite(numbers := np.frombuffer(data, dtype)).all():
        raise ValueError("a coordinate is not finite")
    return numbers.reshape(-1, columns)

"""The file of a canvas. docs/sketch.md has the layout."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import msgpack
import numpy as np

from shieldwall._base.errors import BadMessage
from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol import wire
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import Colour, pack_colour, unpack_colour

SUFFIX = ".canvas"
CURRENT = "current"  # the name of the canvas that is on the table
_FORMAT = "shieldwall-canvas"
_VERSION = 1
_FAR = 1e5  # mm


class State(IntEnum):
    RESTING = 0
    ADRIFT = 1  # it may overlap others
    UNFINISHED = 2  # a stroke that was still being drawn, and merges with what it crosses
    FRAYED = 3  # it was being erased, and may be in several pieces


@dataclass(frozen=True)
class Mark:
    """A strand, as a file has it."""

    points: Ring
    width: float
    colour: Colour


@dataclass(frozen=True)
class Figure:
    """A drawing, as a file has it. Its marks lie on the table."""

    marks: list[Mark]
    group: int = 0
    state: int = State.RESTING


@dataclass(frozen=True)
class Document:
    size: tuple[float, float]
    figures: list[Figure]


def is_name(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"\w[\w .-]{0,59}", name))


def archive_name(data: bytes) -> str:
    """An app has no clock; a name made from the content never replaces another canvas."""
    return f"archive-{hashlib.sha256(data).hexdigest()[:10]}"


def encode_mark(mark: Mark) -> bytes:
    points = to_points(mark.points).astype("<f4").tobytes()
    packed: bytes = msgpack.packb([pack_colour(mark.colour), float(mark.width), points])
    return packed


def join_marks(marks: Sequence[bytes]) -> bytes:
    return b"".join([msgpack.Packer().pack_array_header(len(marks)), *marks])


def assemble(size: Iterable[float], ink: bytes, ink_crc: int, places: Points) -> bytes:
    """`ink` is the drawings' joined marks; `places` has a row for each drawing."""
    rows = places.astype("<f8").tobytes()
    fields = {"format": _FORMAT, "version": _VERSION, "size": [float(side) for side in size]}
    packer = msgpack.Packer()
    head = [packer.pack(item) for pair in fields.items() for item in pair]
    head += map(packer.pack, ("crc", zlib.crc32(rows, ink_crc), "places", rows, "ink"))
    # The ink, nearly all of the file, is copied only once: it follows a bare "bin 32" header.
    return b"".join([packer.pack_map_header(6), *head, b"\xc6", len(ink).to_bytes(4), ink])


def encode(document: Document) -> bytes:
    figures = document.figures
    ink = b"".join(join_marks([encode_mark(mark) for mark in figure.marks]) for figure in figures)
    places = np.array([(0, 0, 0, 1, figure.group, figure.state) for figure in figures], float)
    return assemble(document.size, ink, zlib.crc32(ink), places)


def decode(data: bytes) -> Document:
    """Raises BadMessage, whose text completes "The file ..."."""
    try:
        fields = msgpack.unpackb(data, max_array_len=4096, max_map_len=4096)
    except (ValueError, TypeError, msgpack.UnpackException):
        raise BadMessage("is cut short, or is no canvas") from None
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise BadMessage("is no canvas")
    if fields.get("version") != _VERSION:
        raise BadMessage("is from a later release of Shieldwall, which is needed to open it")
    try:
        return _read(fields)
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise BadMessage(f"is damaged ({error})") from None


def _read(fields: wire.Fields) -> Document:
    ink, rows = wire.blob(fields.get("ink"), "ink"), wire.blob(fields.get("places"), "places")
    if zlib.crc32(rows, zlib.crc32(ink)) != fields.get("crc"):
        raise BadMessage("its checksum is wrong")
    size = wire.items(fields.get("size"), "size", 2, 2)
    width, height = (wire.number(side, "size", 1, _FAR) for side in size)
    stream = msgpack.Unpacker(max_buffer_size=len(ink) + 1)
    stream.feed(ink)
    drawings, places = list(stream), wire.array(rows, "places", "<f8", 6).tolist()
    if len(drawings) != len(places):
        raise BadMessage("its drawings and their places differ in number")
    figures = []
    for drawing, (x, y, angle, scale, group, state) in zip(drawings, places, strict=True):
        turn = wire.number(scale, "a scale", 1e-6, 1e6) * np.exp(1j * angle)
        strands = wire.items(drawing, "a drawing", len(ink), 1)
        marks = [_read_mark(strand, turn, complex(x, y)) for strand in strands]
        figures.append(Figure(marks, int(group), int(state)))
    return Document((width, height), figures)


def _read_mark(value: object, turn: complex, at: complex) -> Mark:
    colour, width, packed = wire.items(value, "a strand", 32, 3)[:3]
    points = to_complex(wire.array(packed, "points", "<f4", 2)) * turn + at
    if len(points) < 2 or not np.abs(points).max() < _FAR:
        raise BadMessage("a strand has fewer than two points, or lies far off the table")
    width = wire.number(width, "a width", 0, 1000) * float(abs(turn))
    return Mark(points, width, unpack_colour(colour))

"""The messages between the gateway and its page. They are private: both are one release.

A message to the page is, compressed with zlib: the length of a JSON text as a uint32, that text,
and packed little-endian arrays. In the text, {"bytes": [start, end]} stands for an array.
"""

import json
import math
import zlib
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from shieldwall._base.errors import BadMessage
from shieldwall._geometry.shield_drawing import drawn_parts, triangulate
from shieldwall._media.typesetting import typeset
from shieldwall._protocol.frame import MAX_KEYS, Points
from shieldwall._protocol.looks import Look, Part, Polygon, Text, TextLine, look_fields, pack_colour
from shieldwall._protocol.snapshot import Outline, Snapshot

MAX_FINGERS = 20
_STEPS = 8192  # of positions, across the table's longer side
_EVENT_TICKS = 20  # an older event is too late to be shown

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Number = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_KeyName = Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9_]{1,32}\Z")]


class Ack(msgspec.Struct, tag="ack", forbid_unknown_fields=True):
    """Sent at most ten times a second, since reading one costs as much as sending a snapshot."""

    count: _Number  # of the messages that the page has read so far
    held: _Share = 0.0  # seconds since it read the last of them


class Touches(msgspec.Struct, tag="touches", forbid_unknown_fields=True):
    """All that a player holds down. Each finger is an id, x and y."""

    device: Literal["phone", "touchscreen", "remote_mouse"]
    fingers: Annotated[list[tuple[_Number, _Share, _Share]], msgspec.Meta(max_length=MAX_FINGERS)]
    keys: Annotated[list[_KeyName], msgspec.Meta(max_length=MAX_KEYS)]


_decoder = msgspec.json.Decoder[Ack | Touches](Ack | Touches)


def read_message(text: str | None) -> Ack | Touches:
    """Decode what a page sent. None stands for a binary message, which it never sends."""
    try:
        return _decoder.decode(text or "")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise BadMessage("not a message of this gateway's page") from None


def pack_message(kind: str, **fields: Any) -> bytes:
    arrays = bytearray()

    def append(array: Any) -> dict[str, list[int]]:
        start = len(arrays)
        arrays.extend(array if isinstance(array, bytes) else array.tobytes())
        return {"bytes": [start, len(arrays)]}

    text = json.dumps({"type": kind, **fields}, default=append, separators=(",", ":")).encode()
    return zlib.compress(len(text).to_bytes(4, "little") + text + arrays, 1)


def snapshot_message(snapshot: Snapshot) -> bytes:
    entities, step = snapshot.entities, max(snapshot.size) / _STEPS
    order = np.lexsort((entities.ids, entities.layers))  # in which they are drawn
    poses = entities.poses[order]
    return pack_message(
        "snapshot",
        run=str(snapshot.run),
        tick=snapshot.tick,
        size=snapshot.size,
        step=step,
        ids=np.diff(entities.ids[order], prepend=0).astype("<u4"),
        looks=entities.looks[order].astype("<u4"),
        layers=entities.layers[order],
        tints=entities.tints[order].astype(">u4"),
        positions=np.rint(poses[:, :2] / step).astype("<i2"),
        angles=np.rint(poses[:, 2] * (65536 / math.tau)).astype(int).astype("<u2"),
        scales=poses[:, 3:].astype("<f4"),
        live=[[number, drawable(look)] for number, look in snapshot.live.items()],
        shields=[_shield(outline, step) for outline in snapshot.outlines],
        events=[
            [n, tick, e.effect, e.sound, pack_colour(e.colour), *e.at, e.size, e.angle, e.volume]
            for n, tick, e in snapshot.events
            if snapshot.tick - tick <= _EVENT_TICKS and (e.effect or e.sound)
        ],
        sounds=snapshot.sounds,
        score=[[text, pack_colour(colour)] for text, colour in snapshot.score],
        records=snapshot.records,
    )


def drawable(look: Look) -> dict[str, Any]:
    """Return a look's fields as on the wire, with text typeset and polygons triangulated."""
    parts: list[Part] = []
    for part in look.parts:
        is_plain_text = isinstance(part, Text) and not isinstance(part, TextLine)
        parts += typeset(part) if isinstance(part, Text) and is_plain_text else [part]
    fields = look_fields(Look(*parts, trail=look.trail, upright=look.upright))
    for part, packed in zip(parts, fields["parts"], strict=True):
        if isinstance(part, Polygon):
            packed["triangles"] = triangulate([np.reshape(part.points, (-1, 2))]).astype("<u2")
    return fields


def _shield(outline: Outline, step: float) -> dict[str, Any]:
    def packed(ring: Points) -> Any:
        """Return each point as its difference from the one before, which compresses well."""
        points = np.rint(ring / step).astype("<i2")
        points[1:] -= points[:-1].copy()
        return points

    dots, solids = drawn_parts(outline)
    return {
        "id": str(outline.id),
        "colour": pack_colour(outline.colour),
        "centre": ((outline.rings[0].min(axis=0) + outline.rings[0].max(axis=0)) / 2)
        .round(1)
        .tolist(),
        "dots": packed(dots),
        "solids": [
            {"rings": list(map(packed, rings)), "triangles": triangulate(rings).astype("<u2")}
            for rings in solids
        ],
    }

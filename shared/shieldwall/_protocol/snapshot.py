"""A snapshot: all that a display needs to draw one tick, given the looks that it names.

On the wire it is a message whose "body" is a zstd-compressed message. Entities travel as one packed
array a column, which compresses far better than rows. docs/formats.md has the layout.
"""

import io
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import numpy.typing as npt
import zstandard

from shieldwall._base.errors import BadMessage
from shieldwall._protocol import wire
from shieldwall._protocol.events import (
    MAX_SOUNDS,
    Event,
    PlayingSound,
    event_row,
    read_event,
    read_playing_sound,
)
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import (
    Colour,
    Look,
    look_fields,
    pack_colour,
    read_look,
    unpack_colour,
)
from shieldwall._protocol.packed_rings import PackedRings
from shieldwall._protocol.quantisation import NO_DIRECTION, POSE_STEPS, RING_STEPS, TURN, quantise

MAX_SNAPSHOT_BYTES = 4 * 1024 * 1024
MAX_EVENTS = 96
MAX_REGIONS, MAX_REGION_POINTS = 16, 256  # of one shield; of one region
MAX_SCORE_PIECES, _MAX_SCORE_TEXT = 256, 128
_MAX_ITEMS = 8192


@dataclass(eq=False)
class Entities:
    """One row for each entity that has a look, in the order in which they were added."""

    ids: npt.NDArray[np.uint32]
    looks: npt.NDArray[np.uint32]
    layers: npt.NDArray[np.int8]
    tints: npt.NDArray[np.uint32]  # 0xRRGGBBAA
    poses: Points  # x, y, angle, x scale, y scale


@dataclass(slots=True, eq=False)
class Outline:
    """A shield as it is drawn."""

    id: int
    rings: tuple[Points, ...]  # mm: the outline, then its holes
    colour: Colour
    hollow: bool
    hollow_regions: tuple[Points, ...] = ()  # polygons on the table, within which it is hollow


@dataclass(eq=False)
class OutlineColumns(Sequence[Outline]):
    """Outlines as the server builds and encodes them. Each `Outline` is made only if it is read."""

    ids: list[int]
    colours: list[int]  # 0xRRGGBBAA
    hollow: list[bool]
    rings: PackedRings
    hollow_regions: dict[int, tuple[Points, ...]]  # by id, of those that have any

    @staticmethod
    def of(outlines: Sequence[Outline]) -> "OutlineColumns":
        if isinstance(outlines, OutlineColumns):
            return outlines
        return OutlineColumns(
            [outline.id for outline in outlines],
            [pack_colour(outline.colour) for outline in outlines],
            [outline.hollow for outline in outlines],
            PackedRings.of([outline.rings for outline in outlines]),
            {outline.id: outline.hollow_regions for outline in outlines if outline.hollow_regions},
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    @cached_property
    def _rows(self) -> list[Outline]:
        columns = self.ids, self.rings.split(self.rings.points), self.colours, self.hollow
        return [
            Outline(n, rings, unpack_colour(colour), hollow, self.hollow_regions.get(n, ()))
            for n, rings, colour, hollow in zip(*columns, strict=True)
        ]


class EncodedEvents(tuple[tuple[int, int, Event], ...]):
    """A snapshot's events, with their wire form as of a tick."""

    tick: int
    encoded: msgspec.Raw


@dataclass(slots=True, eq=False)
class Snapshot:
    run: int
    tick: int
    app: str
    size: tuple[float, float]  # mm
    entities: Entities
    outlines: Sequence[Outline] = ()
    contacts: Points = field(default_factory=lambda: np.empty((0, 3)))  # x, y, angle or NaN
    live: dict[int, Look] = field(default_factory=dict)  # looks that keep changing, by entity id
    events: tuple[tuple[int, int, Event], ...] = ()  # id, tick, event
    score: tuple[tuple[str, Colour], ...] = ()
    sources: dict[str, tuple[int, float]] = field(default_factory=dict)  # newest seq, its time
    demo: bool = False
    sounds: tuple[PlayingSound, ...] = ()
    # By outline id: its source, and the mm (x + iy) to where that source's newest frame has it.
    reported: dict[int, tuple[str, complex]] = field(default_factory=dict)
    records: str = ""  # the game's best results, as one line for spectators
    players_only: tuple[int, ...] = ()  # the ids of the entities that spectators do not see
    ignores: tuple[str, ...] = ()  # the kinds of input that the help leaves out for this app


def for_spectators(snapshot: Snapshot) -> Snapshot:
    """Return the snapshot without the entities that only players see."""
    if not snapshot.players_only:
        return snapshot
    kept = ~np.isin(snapshot.entities.ids, snapshot.players_only)
    entities = Entities(*(column[kept] for column in vars(snapshot.entities).values()))
    live = {n: look for n, look in snapshot.live.items() if n not in snapshot.players_only}
    return replace(snapshot, entities=entities, live=live, players_only=())


# A small hash table stays in the CPU's cache, which halves the time for about 1% more bytes.
_compressor = zstandard.ZstdCompressor(
    compression_params=zstandard.ZstdCompressionParameters.from_level(1, hash_log=11, min_match=5)
)


def encode_snapshot(snapshot: Snapshot, quantise: Callable[..., None] = quantise) -> bytes:
    """Return a snapshot's message. The server passes a compiled `quantise`."""
    entities, outlines = snapshot.entities, OutlineColumns.of(snapshot.outlines)
    points, regions = outlines.rings.points, outlines.hollow_regions
    count, touches, vertices = len(entities.ids), len(snapshot.contacts), len(points)
    if regions:
        points = np.concatenate([points, *chain.from_iterable(regions.values())])
    words = np.empty(7 * count + 3 * touches + 2 * len(points), "<u2")
    unit = float(max(snapshot.size))
    quantise(entities.ids, entities.poses, snapshot.contacts, points, vertices, unit, words)
    read = io.BytesIO(words.tobytes()).read
    columns = outlines.ids, outlines.colours, outlines.hollow, outlines.rings.lengths
    body = {
        "run": snapshot.run,
        "tick": snapshot.tick,
        "app": snapshot.app,
        "size": snapshot.size,
        "ids": read(4 * count),
        "looks": entities.looks.astype("<u4", copy=False).tobytes(),
        "layers": entities.layers.tobytes(),
        "tints": entities.tints.astype("<u4", copy=False).tobytes(),
        "positions": read(4 * count),
        "angles": read(2 * count),
        "scales": read(4 * count),
        "contacts": read(4 * touches),
        "directions": [
            None if degrees == NO_DIRECTION else degrees
            for degrees in struct.unpack(f"<{touches}H", read(2 * touches))
        ],
        "outlines": [*zip(*columns, strict=True)],
        "vertices": read(4 * vertices),
        "live": [[entity, look_fields(look)] for entity, look in snapshot.live.items()],
        "events": _event_rows(snapshot),
        "score": score_rows(snapshot.score),
        "sources": [[name, seq, time] for name, (seq, time) in snapshot.sources.items()],
        "demo": snapshot.demo,
    }
    if snapshot.sounds:
        body["sounds"] = snapshot.sounds
    if regions:
        body["hollow_regions"] = [
            [number, [read(4 * len(region)) for region in own]] for number, own in regions.items()
        ]
    if snapshot.reported:
        body["reported"] = _reported_rows(snapshot)
    if snapshot.ignores:
        body["ignores"] = snapshot.ignores
    if snapshot.records:
        body["records"] = snapshot.records[:_MAX_SCORE_TEXT]
    if snapshot.players_only:
        body["players_only"] = np.array(snapshot.players_only, "<u4").tobytes()
    packed = _compressor.compress(wire.pack_checked("body", body))
    return wire.pack_checked("snapshot", {"body": packed})


def _event_rows(snapshot: Snapshot) -> object:
    events, now = snapshot.events, snapshot.tick
    if isinstance(events, EncodedEvents) and events.tick == now:
        return events.encoded
    return [(number, now - tick, event_row(event)) for number, tick, event in events]


def score_rows(score: Iterable[tuple[str, Colour]]) -> list[tuple[str, int]]:
    """Return a score as it is sent, with long texts cut into pieces. Raise if it is no score."""
    rows: list[tuple[str, int]] = []
    pieces: Any = score if hasattr(score, "__iter__") else [score]
    for piece in pieces:
        is_pair = hasattr(piece, "__len__") and not isinstance(piece, str) and len(piece) == 2
        if not is_pair or not isinstance(piece[0], str):
            raise TypeError(f"a score is a list of (text, colour) pairs, but has {piece!r:.60}")
        text, colour = piece[0], pack_colour(piece[1])
        for start in range(0, len(text) or 1, _MAX_SCORE_TEXT):
            rows.append((text[start : start + _MAX_SCORE_TEXT], colour))
    if len(rows) > MAX_SCORE_PIECES:
        raise ValueError(
            f"a score may have {MAX_SCORE_PIECES} pieces of {_MAX_SCORE_TEXT} characters at most"
        )
    return rows


def decode_snapshot(data: bytes) -> Snapshot:
    envelope = wire.unpack(data, "snapshot", MAX_SNAPSHOT_BYTES, max_nested=64)
    packed = wire.blob(envelope.get("body"), "body")
    try:
        if not 0 < zstandard.frame_content_size(packed) <= MAX_SNAPSHOT_BYTES:
            raise BadMessage("a snapshot's body is over the size limit")
        plain = zstandard.decompress(packed)
        body = wire.unpack(plain, "body", MAX_SNAPSHOT_BYTES, _MAX_ITEMS, max_nested=65536)
    except zstandard.ZstdError as error:
        raise BadMessage(f"a snapshot's body is damaged ({error})") from None
    width, height = (
        wire.number(v, "size", 1, 1e5) for v in wire.items(body.get("size"), "size", 2, 2)
    )
    unit = max(width, height)
    tick = wire.integer(body.get("tick"), "tick")
    return Snapshot(
        run=wire.integer(body.get("run"), "run"),
        tick=tick,
        app=wire.text(body.get("app"), "app", 4096),
        size=(width, height),
        entities=_read_entities(body, unit),
        outlines=_read_outlines(body, unit),
        contacts=_read_contacts(body, unit),
        live={wire.integer(n, "an id"): read_look(look) for n, look in _rows(body, "live", 2)},
        events=tuple(
            (wire.integer(n, "an id"), tick - wire.integer(age, "an age"), read_event(row))
            for n, age, row in _rows(body, "events", 3)
        ),
        score=tuple((wire.text(t, "score"), unpack_colour(c)) for t, c in _rows(body, "score", 2)),
        sources={
            wire.text(name, "a source"): (wire.integer(seq, "seq"), wire.number(time, "time"))
            for name, seq, time in _rows(body, "sources", 3)
        },
        demo=bool(body.get("demo")),
        sounds=tuple(map(read_playing_sound, _rows(body, "sounds", 5)[:MAX_SOUNDS])),
        reported=_read_reported(body, unit),
        ignores=tuple(
            wire.text(kind, "an input")
            for kind in wire.items(body.get("ignores", []), "ignores", 16)
        ),
        records=wire.text(body.get("records", ""), "records"),
        players_only=tuple(wire.array(body.get("players_only", b""), "an id", "<u4").tolist()),
    )


def _reported_rows(snapshot: Snapshot) -> list[tuple[int, int, int, int]]:
    sources = {name: index for index, name in enumerate(snapshot.sources)}
    steps = POSE_STEPS / max(snapshot.size)
    return [
        (number, sources[name], round(offset.real * steps), round(offset.imag * steps))
        if offset
        else (number, sources[name], 0, 0)
        for number, (name, offset) in snapshot.reported.items()
        if name in sources
    ]


def _read_reported(body: wire.Fields, unit: float) -> dict[int, tuple[str, complex]]:
    names, reported = [row[0] for row in _rows(body, "sources", 3)], {}
    for number, source, *steps in _rows(body, "reported", 4):
        name = names[wire.integer(source, "an outline's source", 0, len(names) - 1)]
        x, y = (wire.number(step, "an offset", -1e6, 1e6) for step in steps)
        reported[wire.integer(number, "an id")] = name, complex(x, y) * (unit / POSE_STEPS)
    return reported


def _rows(body: wire.Fields, name: str, width: int) -> list[list[Any]]:
    """Return the first `width` items of each row, since a later release may append more."""
    rows = wire.items(body.get(name, []), name, _MAX_ITEMS)
    return [wire.items(row, name, 32, width)[:width] for row in rows]


def _read_entities(body: wire.Fields, unit: float) -> Entities:
    layout = {"ids": "<u4", "looks": "<u4", "layers": "i1", "tints": "<u4", "angles": "<u2"}
    ids, looks, layers, tints, angles = (wire.array(body.get(k), k, t) for k, t in layout.items())
    positions = wire.array(body.get("positions"), "positions", "<i2", 2)
    scales = wire.array(body.get("scales"), "scales", "<f2", 2)
    if any(len(column) != len(ids) for column in (looks, layers, tints, angles, positions, scales)):
        raise BadMessage("a snapshot's columns differ in length")
    poses = np.column_stack([positions * (unit / POSE_STEPS), angles / TURN, scales])
    return Entities(ids.cumsum(dtype=np.uint32), looks, layers, tints, poses)


def _read_outlines(body: wire.Fields, unit: float) -> tuple[Outline, ...]:
    steps = wire.array(body.get("vertices", b""), "vertices", "<i2", 2)
    vertices = steps.cumsum(axis=0, dtype=np.int16) * (unit / RING_STEPS)
    outlines, used = [], 0
    regions = {
        wire.integer(number, "an id"): tuple(_read_regions(blobs, unit))
        for number, blobs in _rows(body, "hollow_regions", 2)
    }
    for number, colour, hollow, counts in _rows(body, "outlines", 4):
        rings = []
        for count in wire.items(counts, "rings", 64, 1):
            end = used + wire.integer(count, "a ring's length", 3, len(vertices) - used)
            rings.append(vertices[used:end])
            used = end
        number = wire.integer(number, "an id")
        hollows = bool(hollow), regions.get(number, ())
        outlines.append(Outline(number, tuple(rings), unpack_colour(colour), *hollows))
    return tuple(outlines)


def _read_regions(blobs: object, unit: float) -> Iterator[Points]:
    for blob in wire.items(blobs, "hollow regions", MAX_REGIONS):
        region = wire.array(blob, "a hollow region", "<i2", 2)
        wire.integer(len(region), "a hollow region's length", 3, MAX_REGION_POINTS)
        yield region * (unit / RING_STEPS)


def _read_contacts(body: wire.Fields, unit: float) -> Points:
    positions = wire.array(body.get("contacts", b""), "contacts", "<i2", 2) * (unit / POSE_STEPS)
    degrees = wire.items(body.get("directions", []), "directions", len(positions), len(positions))
    angles = [
        math.nan if d is None else math.radians(wire.number(d, "a direction")) for d in degrees
    ]
    return np.column_stack([positions, angles])

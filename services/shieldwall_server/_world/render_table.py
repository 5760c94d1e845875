"""The render table: a row for each entity, rewritten only when that entity changes."""

import math
import struct
from functools import lru_cache
from itertools import count

import numpy as np
import numpy.typing as npt
import pymunk

from shieldwall._protocol.field import MAX_FIELDS
from shieldwall._protocol.looks import Look, fields_in, pack_colour
from shieldwall._protocol.snapshot import Entities
from shieldwall_server._compiled import compiled, inner_loop
from shieldwall_server._physics.bodies import POSE, Numbers
from shieldwall_server._physics.chipmunk import address_of, copy_fields
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.hierarchy import Hierarchy

_LIVE = 0  # the look id of an entity whose look is in the snapshot itself
_HIDDEN = -1  # the look id of an entity that has no look
# The columns. A child's pose and scale are relative to its parent's.
_ID, _LOOK, _TINT, _LAYER, _PARENT, _BODY, _UPRIGHT, _PLAYERS_ONLY = range(8)
_X, _Y, _ANGLE, _WIDE, _HIGH, _COLUMNS = range(8, 14)
_ROW, _CELL = struct.Struct(f"{_COLUMNS}d"), struct.Struct("d")
_REMOVED = (_HIDDEN, *[0] * (_COLUMNS - 2))  # what follows the id in a removed entity's row
_SPARE_ROWS = 64

_packed_tint = lru_cache(512)(pack_colour)


class RenderTable:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self.upright = False  # whether the looks that are `upright` are drawn unrotated
        self.changed: dict[int, Entity] = {}  # by id, since the last `columns`
        self.looks: dict[int, Look] = {}  # by the id that displays fetch them by
        self.players_only: tuple[int, ...] = ()  # entity ids, as of the last `columns`
        self._look_ids: dict[Look, int] = {}
        self._next_look = count(_LIVE + 1)
        self._used: set[int] = set()
        self._live: dict[int, Look] = {}
        self._fields: dict[int, int] = {}  # how many each entity has, if any
        self._data = bytearray()  # the rows, in the order of their ids
        self._rows: dict[int, int] = {}  # the index of each entity's row, by its id
        self._bodies: dict[int, tuple[pymunk.Body, int]] = {}  # each keeps its address valid

    def columns(self) -> tuple[Entities, dict[int, Look]]:
        """Return the columns of the entities that have looks, and the live looks by entity id."""
        self.take_changes()
        if (total := sum(self._fields.values())) > MAX_FIELDS:
            raise ValueError(f"{total} fields on the table is over the limit of {MAX_FIELDS}")
        table = self._table()
        numbers = np.empty((4, len(table)), np.uint32)
        layers, poses = np.empty(len(table), np.int8), np.empty((len(table), 5))
        shown, private = _select_shown(table, self.upright, numbers, layers, poses)
        self.players_only = tuple(numbers[3, :private].tolist())
        ids, looks, tints = numbers[0, :shown], numbers[1, :shown], numbers[2, :shown]
        return Entities(ids, looks, layers[:shown], tints, poses[:shown]), dict(self._live)

    def update_tint(self, entity: Entity) -> None:
        """Rewrite only the tint, which changes in every tick of a fade."""
        if (row := self._rows.get(entity.id)) is not None:
            tint = _packed_tint(tuple(entity.tint))
            _CELL.pack_into(self._data, row * _ROW.size + _TINT * _CELL.size, tint)

    def forget(self, entity: Entity) -> None:
        if (row := self._rows.pop(entity.id, None)) is not None:
            _ROW.pack_into(self._data, row * _ROW.size, entity.id, *_REMOVED)
        for by_id in (self.changed, self._live, self._fields, self._bodies):
            by_id.pop(entity.id, None)

    def drop_unused_looks(self) -> None:
        """Drop the looks that no entity has had since the last call."""
        shown = set(self._table()[:, _LOOK].astype(int).tolist())
        used, self._used = self._used | shown, shown
        for number in self.looks.keys() - used:
            del self._look_ids[self.looks.pop(number)]

    def _table(self) -> Numbers:
        """Return a copy of the rows."""
        return np.ndarray((len(self._data) // _ROW.size, _COLUMNS), float, self._data.copy())

    def take_changes(self) -> None:
        """Write the rows of the entities that have changed."""
        if len(self._data) > (1.25 * len(self._rows) + _SPARE_ROWS) * _ROW.size:
            self._data = bytearray(self._table()[list(self._rows.values())].tobytes())
            self._rows = dict(zip(self._rows, count()))
        parents, data, rows = self._hierarchy.parents, self._data, self._rows
        for number, entity in self.changed.items():
            look, body, parent = entity.look, entity.body, parents.get(entity)
            x, y = entity.position if body is None else (0, 0)
            wide, high = entity.scale
            packed = _ROW.pack(
                number,
                self._look_id(number, look, entity.live),
                _packed_tint(tuple(entity.tint)),
                entity.layer,
                0 if parent is None else parent.id,
                0 if body is None else self._address(number, body),
                look is not None and bool(look.upright),
                bool(entity.players_only),
                x,
                y,
                entity.angle if body is None else 0,
                wide,
                high,
            )
            start = rows.setdefault(number, len(data) // _ROW.size) * _ROW.size
            data[start : start + _ROW.size] = packed
        self.changed.clear()

    def _address(self, number: int, body: pymunk.Body) -> int:
        known = self._bodies.get(number)
        if known is None or known[0] is not body:
            known = self._bodies[number] = body, address_of(body)
        return known[1]

    def _look_id(self, number: int, look: Look | None, live: bool) -> int:
        """Take note of an entity's look, and return the id by which displays get it."""
        self._live.pop(number, None)
        self._fields.pop(number, None)
        if look is None:
            return _HIDDEN
        if fields := fields_in(look):
            self._fields[number] = len(fields)
        if live:
            self._live[number] = look
            return _LIVE
        if not (look_id := self._look_ids.get(look, 0)):
            look_id = self._look_ids[look] = next(self._next_look)
            self.looks[look_id] = look
        self._used.add(look_id)
        return look_id


@compiled("(float64[:, ::1], boolean, uint32[:, ::1], int8[::1], float64[:, ::1])")
def _select_shown(
    table: Numbers,
    upright: bool,
    numbers: npt.NDArray[np.uint32],
    layers: npt.NDArray[np.int8],
    poses: Numbers,
) -> tuple[int, int]:
    """Write the columns of the entities that have looks. Return how many, and how many private.

    `numbers` gets their ids, looks and tints, and then the ids of those that only players see.
    """
    addresses, body_poses = np.empty(len(table), np.uintp), np.empty((len(table), 3))
    for index in range(len(table)):
        addresses[index] = table[index, _BODY]
    copy_fields(addresses, POSE, body_poses, False)
    shown = private = 0
    for index in range(len(table)):
        row = table[index]
        for column in range(3 if row[_BODY] else 0):
            row[_X + column] = body_poses[index, column]
        if row[_PARENT]:
            _follow_parent(row, table, index)
        if row[_LOOK] == _HIDDEN:
            continue
        for column in range(_TINT + 1):
            numbers[column, shown] = row[column]
        for column in range(5):
            poses[shown, column] = row[_X + column] if math.isfinite(row[_X + column]) else 0.0
        if upright and row[_UPRIGHT]:
            poses[shown, 2] = 0.0
        layers[shown] = min(max(row[_LAYER], -128.0), 127.0)
        shown += 1
        if row[_PLAYERS_ONLY]:
            numbers[3, private] = row[_ID]
            private += 1
    return shown, private


@inner_loop
def _follow_parent(row: Numbers, table: Numbers, end: int) -> None:
    """Put a child on the table. Its parent's row, before `end`, is found by bisection."""
    start = 0
    while end - start > 1:
        middle = (start + end) // 2
        start, end = (middle, end) if table[middle, _ID] <= row[_PARENT] else (start, middle)
    parent = table[start]
    x, y = row[_X] * parent[_WIDE], row[_Y] * parent[_HIGH]
    cos, sin = math.cos(parent[_ANGLE]), math.sin(parent[_ANGLE])
    row[_X], row[_Y] = parent[_X] + x * cos - y * sin, parent[_Y] + x * sin + y * cos
    row[_ANGLE] += parent[_ANGLE]
    row[_WIDE] *= parent[_WIDE]
    row[_HIGH] *= parent[_HIGH]
    row[_LAYER] = parent[_LAYER]
    row[_PLAYERS_ONLY] += parent[_PLAYERS_ONLY]

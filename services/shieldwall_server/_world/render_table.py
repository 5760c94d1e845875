"""The render table: a row for each drawn entity, rewritten only when that entity changes."""

from functools import lru_cache
from itertools import count

import numpy as np
import pymunk

from shieldwall._protocol.field import MAX_FIELDS
from shieldwall._protocol.looks import Look, fields_in, pack_colour
from shieldwall._protocol.snapshot import Entities
from shieldwall_server._physics.bodies import Bodies
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.hierarchy import Hierarchy

_LIVE = 0  # the look id of an entity whose look is in the snapshot itself
_HIDDEN = -1  # the look id of an entity that has no look or was removed
_ID, _LOOK, _LAYER, _TINT, _BODY = range(5)

_packed_tint = lru_cache(512)(pack_colour)


class RenderTable:
    def __init__(self, space: pymunk.Space, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self.upright = False  # whether the looks that are `upright` are drawn unrotated
        self.changed: dict[int, Entity] = {}  # by id, since the last `columns`
        self.looks: dict[int, Look] = {}  # by the id that displays fetch them by
        self.players_only: set[int] = set()  # entity ids, as of the last `columns`
        self._look_ids: dict[Look, int] = {}
        self._next_look = count(_LIVE + 1)
        self._newest = 0  # the highest id that has had a row
        self._used: set[int] = set()
        self._live: dict[int, Look] = {}
        self._fields: dict[int, int] = {}  # how many each entity has, if any
        self._numbers = np.empty((0, 5), np.int64)  # in the order of the ids
        self._poses = np.empty((0, 5))
        self._bodies = Bodies(space)
        self._with_bodies = np.empty(0, np.intp)

    def columns(self) -> tuple[Entities, dict[int, Look]]:
        """Return the columns of the entities that have looks, and the live looks by entity id."""
        self.changed |= {child.id: child for child in self._hierarchy.followers(self.changed)}
        if self.changed:
            self._take_changes()
        poses = self._poses.copy()
        if len(self._with_bodies):
            state, present = self._bodies.read(), self._bodies.present
            poses[self._with_bodies[present], :3] = state[present, :3]
        if not np.isfinite(poses).all():
            poses = np.nan_to_num(poses)
        ids, looks, layers, tints = self._numbers.T[:_BODY]
        return Entities(
            ids.astype(np.uint32),
            looks.astype(np.uint32),
            layers.clip(-128, 127).astype(np.int8),
            tints.astype(np.uint32),
            poses,
        ), dict(self._live)

    def forget(self, entity: Entity) -> None:
        """Drop a removed entity; at once if never drawn, or a run with no display would grow."""
        if entity.id > self._newest:
            self.changed.pop(entity.id, None)
        else:
            self.changed[entity.id] = entity

    def drop_unused_looks(self) -> None:
        """Drop the looks that no entity has had since the last call."""
        shown = set(self._numbers[:, _LOOK].tolist())
        used, self._used = self._used | shown, shown
        self.looks = {n: look for n, look in self.looks.items() if n in used}
        self._look_ids = {look: n for n, look in self.looks.items()}

    def _take_changes(self) -> None:
        numbers: list[int] = []
        poses: list[float] = []
        for number, entity in sorted(self.changed.items()):
            self._live.pop(number, None)
            self._fields.pop(number, None)
            self.players_only.discard(number)
            look = entity.look
            if look is None or not entity.alive or entity.id != number:
                numbers += number, _HIDDEN, 0, 0, 0
                poses += 0, 0, 0, 0, 0
                continue
            if self._hierarchy.is_players_only(entity):
                self.players_only.add(number)
            if fields := fields_in(look):
                self._fields[number] = len(fields)
            if entity.live:
                self._live[number], look_id = look, _LIVE
            elif not (look_id := self._look_ids.get(look, 0)):
                look_id = self._look_ids[look] = next(self._next_look)
                self.looks[look_id] = look
            self._used.add(look_id)
            body = 0 if entity.body is None else entity.body.id
            position, angle, scale, layer = self._hierarchy.placement(entity)
            numbers += number, look_id, layer, _packed_tint(tuple(entity.tint)), body
            poses += *position, 0.0 if self.upright and look.upright else angle, *scale
        if (total := sum(self._fields.values())) > MAX_FIELDS:
            raise ValueError(f"{total} fields on the table is over the limit of {MAX_FIELDS}")
        self._newest = max(self._newest, *self.changed)
        self.changed.clear()
        # Of an entity's new row and its old one, `unique` keeps the first.
        merged = np.concatenate([np.array(numbers, np.int64).reshape(-1, 5), self._numbers])
        kept = np.unique(merged[:, _ID], return_index=True)[1]
        kept = kept[merged[kept, _LOOK] != _HIDDEN]
        bodies = self._numbers[:, _BODY]
        self._numbers = merged[kept]
        self._poses = np.concatenate([np.array(poses, float).reshape(-1, 5), self._poses])[kept]
        if not np.array_equal(bodies, self._numbers[:, _BODY]):
            self._with_bodies = np.flatnonzero(self._numbers[:, _BODY])
            self._bodies.select((), self._numbers[self._with_bodies, _BODY])

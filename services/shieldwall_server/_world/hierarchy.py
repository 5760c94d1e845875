"""Parents and children: entities whose pose is relative to another's."""

from typing import NamedTuple

from pymunk import Vec2d

from shieldwall._protocol.looks import Point
from shieldwall_server._physics.entity import Entity


class Placement(NamedTuple):
    """Where an entity is on the table."""

    position: Vec2d
    angle: float
    scale: Point
    layer: int

    def to_local(self, point: Vec2d) -> Vec2d | None:
        """Return a point of the table in the entity's own frame, or None if its scale is zero."""
        (x, y), (wide, high) = (point - self.position).rotated(-self.angle), self.scale
        return Vec2d(x / wide, y / high) if wide and high else None


class Hierarchy:
    def __init__(self) -> None:
        self.parents: dict[Entity, Entity] = {}  # by child
        self._children: dict[Entity, list[Entity]] = {}
        self._last: dict[Entity, Placement] = {}  # of each parent, at the last `moved`

    def link(self, child: Entity, parent: Entity) -> None:
        if not parent.alive:
            raise ValueError(f"add the {parent.kind} to the world before its children")
        if child.body is not None:
            raise ValueError("a child cannot have a body; join two bodies with a pymunk joint")
        self.parents[child] = parent
        self._children.setdefault(parent, []).append(child)

    def unlink(self, entity: Entity) -> list[Entity]:
        """Forget an entity, and return its children."""
        if (parent := self.parents.pop(entity, None)) in self._children:
            self._children[parent].remove(entity)
        self._last.pop(entity, None)
        return self._children.pop(entity, [])

    def placement(self, entity: Entity) -> Placement:
        if (parent := self.parents.get(entity)) is None:
            return Placement(entity.position, entity.angle, entity.scale, entity.layer)
        origin, angle, (wide, high), layer = self.placement(parent)
        (x, y), (own_wide, own_high) = entity.position, entity.scale
        position = origin + Vec2d(x * wide, y * high).rotated(angle)
        return Placement(position, angle + entity.angle, (wide * own_wide, high * own_high), layer)

    def moved(self) -> list[Entity]:
        """Return the children whose parents have moved since the last call."""
        before, self._last = self._last, {p: self.placement(p) for p in self._children}
        moved = (parent for parent, now in self._last.items() if now != before.get(parent))
        return [child for parent in moved for child in self._children[parent]]

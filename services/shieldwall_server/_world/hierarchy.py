"""Parents and children: entities whose pose is relative to another's."""

import cmath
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


class Hierarchy:
    def __init__(self) -> None:
        self.parents: dict[Entity, Entity] = {}  # by child
        self._children: dict[Entity, list[Entity]] = {}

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
        return self._children.pop(entity, [])

    def placement(self, entity: Entity) -> Placement:
        if (parent := self.parents.get(entity)) is None:
            return Placement(entity.position, entity.angle, entity.scale, entity.layer)
        origin, angle, (wide, high), layer = self.placement(parent)
        (x, y), (own_wide, own_high) = entity.position, entity.scale
        position = origin + Vec2d(x * wide, y * high).rotated(angle)
        return Placement(position, angle + entity.angle, (wide * own_wide, high * own_high), layer)

    def to_local(self, entity: Entity, point: complex) -> complex | None:
        """Return a point of the table in an entity's own frame, or None if its scale is zero."""
        parent, (wide, high) = self.parents.get(entity), entity.scale
        outer = self.to_local(parent, point) if parent else point
        if outer is None or not (wide and high):
            return None
        x, y = entity.position
        turned = (outer - complex(x, y)) * cmath.rect(1, -entity.angle)
        return complex(turned.real / wide, turned.imag / high)

    def bounding_circle(self, entity: Entity, radius: float) -> tuple[complex, float]:
        """Return a circle on the table that encloses this one about an entity's own origin."""
        centre = 0j
        while True:
            (x, y), (wide, high) = entity.position, entity.scale
            scaled = complex(centre.real * wide, centre.imag * high)
            centre = complex(x, y) + scaled * cmath.rect(1, entity.angle)
            radius *= max(abs(wide), abs(high))
            if entity not in self.parents:
                return centre, radius
            entity = self.parents[entity]

"""A pymunk space that reports changes, so that the ball solver can keep a copy of its shapes.

pymunk has no hook for this, and reading every shape in every tick costs more than the tick. So each
shape and body that is added becomes an instance of a subclass that reports what is set on it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import pymunk

REPORTS_HITS, PROXY = 1, 2  # the collision types that the server uses

Part = pymunk.Body | pymunk.Shape
_POSE = frozenset(("position", "angle"))
_WATCHED = _POSE | {"body_type", "mass", "moment", "density", "velocity_func", "position_func"}
_WATCHED |= {"filter", "sensor", "elasticity", "friction", "collision_type"}


class Unwatched:
    """A base for the server's own proxies, which balls never meet. They are also quick to set."""

    __setattr__ = object.__setattr__  # pymunk's own does the same, in Python


class WatchedSpace(pymunk.Space):
    def __init__(self, on_change: Callable[[Part | None], None]) -> None:
        """`on_change` gets a part that was added, removed or changed, or None for a new handler."""
        super().__init__()
        self._on_change = on_change
        self._handled: set[int | None] = set()  # collision types; None stands for all

    def add(self, *objs: Any) -> None:
        super().add(*objs)
        for part in objs:
            if isinstance(part, Part) and not isinstance(part, Unwatched):
                if "_report" not in vars(part):
                    kind: Any = type(part)
                    part.__class__ = _watched(kind)
                vars(part)["_report"] = self._note_change
                self._on_change(part)

    def remove(self, *objs: Any) -> None:
        super().remove(*objs)
        for part in objs:
            if "_report" in vars(part):
                self._on_change(part)

    def add_collision_handler(self, collision_type_a: int, collision_type_b: int) -> Any:
        self._note_handler(max(collision_type_a, collision_type_b))  # one of the two is enough
        return super().add_collision_handler(collision_type_a, collision_type_b)

    def add_wildcard_collision_handler(self, collision_type_a: int) -> Any:
        self._note_handler(collision_type_a)
        return super().add_wildcard_collision_handler(collision_type_a)

    def add_default_collision_handler(self) -> Any:
        self._note_handler(None)
        return super().add_default_collision_handler()

    @property
    def acts_on_bodies(self) -> bool:
        """Whether it has gravity, joints or an app's collision handlers."""
        return bool(self._constraints or self._handled or self.gravity != (0, 0))

    def has_handler(self, shape: pymunk.Shape) -> bool:
        """Return whether one of the app's own collision handlers may decide on this shape."""
        return None in self._handled or shape.collision_type in self._handled

    def _note_handler(self, kind: int | None) -> None:
        if kind not in (REPORTS_HITS, PROXY):
            self._handled.add(kind)
            self._on_change(None)

    def _note_change(self, part: Part, name: str) -> None:
        body = part if isinstance(part, pymunk.Body) else part.body
        moves = name in _POSE or name.startswith("unsafe_set_")
        if moves and body and body.body_type == body.STATIC and body.space:
            # pymunk assumes that static shapes never move.
            if self._locked:
                self.add_post_step_callback(pymunk.Space.reindex_shapes_for_body, body)
            else:
                self.reindex_shapes_for_body(body)
        if name not in _POSE:
            self._on_change(part)


@cache
def _watched(base: Any) -> Any:
    def watching(name: str) -> property:
        inherited = getattr(base, name)

        def set_value(part: Any, value: Any) -> None:
            inherited.fset(part, value)
            if report := vars(part).get("_report"):  # a copy has none
                report(part, name)

        return property(inherited.fget, set_value, doc=inherited.__doc__)

    def reporting(name: str) -> Callable[..., None]:
        def method(part: Any, *arguments: Any, **keywords: Any) -> None:
            getattr(base, name)(part, *arguments, **keywords)
            if report := vars(part).get("_report"):
                report(part, name)

        return method

    members: dict[str, Any] = {n: reporting(n) for n in dir(base) if n.startswith("unsafe_set_")}
    members |= {n: watching(n) for n in _WATCHED if isinstance(getattr(base, n, None), property)}
    if base.__setattr__ is pymunk.Body.__setattr__:  # that one only costs time
        members["__setattr__"] = object.__setattr__
    return type(base.__name__, (base,), members)

"""The world of one run, as an app sees it."""

import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

import pymunk
from pymunk import Vec2d

from shieldwall._config.settings import suggest
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Colour
from shieldwall_server._input.input_state import InputState
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._manipulation.manipulator import TECHNIQUES, Manipulator, Technique
from shieldwall_server._physics.entity import Entity
from shieldwall_server._physics.solver import Physics
from shieldwall_server._world.material import Material
from shieldwall_server._world.render_table import RenderTable
from shieldwall_server._world.requests import Outside

E = TypeVar("E", bound=Entity)


class World:
    def __init__(self, size: tuple[float, float], seed: int) -> None:
        self.size = Vec2d(*size)  # mm
        self.random = random.Random(seed)
        self.tick = 0  # since the run began
        self.idle_ticks = 0  # since anyone pressed, put down or moved anything
        self.substeps = 4  # pymunk steps in a tick
        self.top_speed = 2200.0  # mm/s, of any ball
        self.score: Sequence[tuple[str, Colour]] = ()  # spectators see it above the table
        self.demo = False  # whether the hands are the demo's
        self.feedback = False  # whether to draw where the technique acts
        self.outside = Outside()
        self._entities: dict[int, Entity] = {}
        self._materials: dict[int, Material] = {}
        self._last_id = 0
        self._bodies_removed = 0  # in this tick
        self._events: list[Event] = []
        self._hands = InputState(self.size)
        self._physics = Physics(self.size)
        self._handling = Manipulator(self.space)
        self._roster = RenderTable(self.space)
        self._finished = False
        self._next_app: str | None = None
        self._came_from = ""
        self._locked = False

    @property
    def space(self) -> pymunk.Space:
        return self._physics.space

    @property
    def technique(self) -> Technique:
        """How hands move the entities that are `pushable` or `draggable`."""
        return self._handling.technique

    @technique.setter
    def technique(self, technique: Technique) -> None:
        if technique not in TECHNIQUES:
            raise ValueError(f"{technique!r} is no technique; {suggest(technique, TECHNIQUES)}")
        self._handling.technique = technique

    @property
    def entities(self) -> list[Entity]:
        """In the order in which they were added."""
        return list(self._entities.values())

    @property
    def touches(self) -> Sequence[Touch]:
        return self._hands.touches

    @property
    def shields(self) -> Sequence[Shield]:
        return self._hands.shields

    @property
    def keys(self) -> Sequence[str]:
        """The names of the keys held at any display, such as "left" or "space"."""
        return self._hands.keys

    @property
    def sources(self) -> Mapping[str, Sequence[str]]:
        """The name of each live source, with the keys that are held there."""
        return {name: source.keys for name, source in self._hands._sources.items()}

    @property
    def devices(self) -> Mapping[str, str]:
        """The kind of device of each live source, by the source's name.

        It is "mouse", "remote_mouse" (on another machine), "touchscreen", "camera", "tuio",
        "other", or "" if the source does not say.
        """
        return self._hands.devices

    @property
    def came_from(self) -> str:
        """NAME:SCENE of the run before this one, the launcher's aside; "" if there was none."""
        return self._came_from

    @property
    def launcher_locked(self) -> bool:
        """Whether the operator has forbidden visitors to change the app."""
        return self._locked

    def add(self, entity: E) -> E:
        if entity.alive:
            raise ValueError(f"this {entity.kind} is already in the world")
        self._last_id += 1
        entity.id, entity.alive = self._last_id, True
        self._entities[entity.id] = entity
        self._physics.add(entity)
        self._roster.changed[entity.id] = entity
        self._handling.pieces.note(entity)
        entity._on_change = self._note_change
        if isinstance(entity, Material):
            self._materials[entity.id] = entity
            entity._enter(self)
        return entity

    def remove(self, entity: Entity) -> None:
        """Does nothing if it is gone already."""
        if entity.alive:
            if material := self._materials.pop(entity.id, None):
                material._leave(self)
            entity.alive = False
            del self._entities[entity.id]
            self._physics.remove(entity)
            self._bodies_removed += entity.body is not None
            self._roster.forget(entity)
            self._handling.pieces.note(entity)
            entity._on_change = None

    def _note_change(self, entity: Entity, affects_manipulation: bool) -> None:
        if affects_manipulation:
            self._handling.pieces.note(entity)
        else:
            self._roster.changed[entity.id] = entity

    def add_walls(self, bounce: float = 1.0, friction: float = 0.0) -> None:
        """Close the table's four edges."""
        self._physics.add_walls(bounce, friction)

    def emit(self, event: Event) -> None:
        self._events.append(event)

    def restart(self) -> None:
        """End this run after this tick, and begin the app again in a fresh world."""
        self._finished = True

    def switch(self, app: str) -> None:
        """End this run after this tick, and begin another app: NAME or NAME:SCENE."""
        self._next_app = app

"""The world of one run, as an app sees it."""

import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

import pymunk
from pymunk import Vec2d

from shieldwall._config.settings import suggest
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Colour
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._internals import HasInternals
from shieldwall_server._manipulation.manipulator import TECHNIQUES, Technique
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine
from shieldwall_server._world.requests import Outside

E = TypeVar("E", bound=Entity)


class World(HasInternals[Engine]):
    """The entities, input and settings of one run. Its physics and drawing are in `Engine`."""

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
        self._internals = Engine(self.size)

    @property
    def space(self) -> pymunk.Space:
        return self._internals.physics.space

    @property
    def technique(self) -> Technique:
        """How hands move the entities that are `pushable` or `draggable`."""
        return self._internals.manipulator.technique

    @technique.setter
    def technique(self, technique: Technique) -> None:
        if technique not in TECHNIQUES:
            raise ValueError(f"{technique!r} is no technique; {suggest(technique, TECHNIQUES)}")
        self._internals.manipulator.technique = technique

    @property
    def entities(self) -> list[Entity]:
        """All entities, in the order in which they were added."""
        return list(self._internals.entities.values())

    @property
    def touches(self) -> Sequence[Touch]:
        return self._internals.input.touches

    @property
    def shields(self) -> Sequence[Shield]:
        return self._internals.input.shields

    @property
    def keys(self) -> Sequence[str]:
        """The names of the keys held at any display, such as "left" or "space"."""
        return self._internals.input.keys

    @property
    def sources(self) -> Mapping[str, Sequence[str]]:
        """The name of each live source, with the keys that are held there."""
        return {name: source.keys for name, source in self._internals.input.sources.items()}

    @property
    def devices(self) -> Mapping[str, str]:
        """The kind of device of each live source, by the source's name.

        It is "mouse", "remote_mouse" (on another machine), "touchscreen", "camera", "tuio",
        "other", or "" if the source does not say.
        """
        return {name: source.frame.device for name, source in self._internals.input.sources.items()}

    @property
    def came_from(self) -> str:
        """NAME:SCENE of the last run that was not the launcher, or "" if there was none."""
        return self._internals.came_from

    @property
    def launcher_locked(self) -> bool:
        """Whether the operator has forbidden visitors to change the app."""
        return self._internals.launcher_locked

    def add(self, entity: E) -> E:
        self._internals.add(entity)
        return entity

    def remove(self, entity: Entity) -> None:
        """Remove an entity, unless it has been removed already."""
        self._internals.remove(entity)

    def add_walls(self, bounce: float = 1.0, friction: float = 0.0) -> None:
        """Close the table's four edges."""
        self._internals.physics.add_walls(bounce, friction)

    def emit(self, event: Event) -> None:
        self._internals.events.append(event)

    def restart(self) -> None:
        """End this run after this tick, and begin the app again in a fresh world."""
        self._internals.restarting = True

    def switch(self, app: str) -> None:
        """End this run after this tick, and begin another app: NAME or NAME:SCENE."""
        self._internals.next_app = app

"""The world of one run, as an app sees it."""

import os
import random
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import pymunk
from pymunk import Vec2d

from shieldwall._config.settings import suggest
from shieldwall._protocol.events import Event, is_sound_file
from shieldwall._protocol.looks import Colour, Point
from shieldwall._protocol.snapshot import score_rows
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._internals import HasInternals
from shieldwall_server._manipulation.manipulator import TECHNIQUES, Technique
from shieldwall_server._physics.cast import CastHit, cast, checked_line
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.checks import require_playable, require_showable
from shieldwall_server._world.engine import Engine
from shieldwall_server._world.requests import Outside
from shieldwall_server._world.sounds import Playing
from shieldwall_server._world.timers import Curve, Timer

E = TypeVar("E", bound=Entity)
_DEFAULT_SIZE = 885.0, 498.0  # mm


class World(HasInternals[Engine]):
    """The entities, input and settings of one run. Its physics and drawing are in `Engine`."""

    def __init__(self, size: tuple[float, float], seed: int) -> None:
        self.size = Vec2d(*size)  # mm
        self.random = random.Random(seed)
        self.tick = 0  # since the run began
        self.idle_ticks = 0  # since anyone pressed, put down or moved anything
        self.substeps = 4  # pymunk steps in a tick
        self.top_speed = 2200.0  # mm/s, of any ball
        self.hit_speed = 0.0  # in `on_hit` and `on_shield_hit`: mm/s at which the two were closing
        self.hit_normal = Vec2d(0, 0)  # there too: the direction in which the first is pushed
        self.score = ()
        self.demo = False  # whether the hands are the demo's
        self.feedback = False  # whether to draw where the technique acts
        self.outside = Outside()
        self._internals = Engine(self.size)
        # Plain attributes that the server never reads, since older apps may assign to these names.
        self.scale = min(size[0] / _DEFAULT_SIZE[0], size[1] / _DEFAULT_SIZE[1])
        self.theme = self._internals.theme
        self.offered_apps: tuple[str, ...] = ()  # the config's choice for visitors; if empty, all

    @property
    def space(self) -> pymunk.Space:
        return self._internals.physics.space

    @property
    def score(self) -> Sequence[tuple[str, Colour]]:
        """Pieces of text, which spectators see above the table."""
        return self._score

    @score.setter
    def score(self, score: Sequence[tuple[str, Colour]]) -> None:
        score_rows(score)
        self._score = score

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

        It is "mouse", "remote_mouse" (on another machine), "touchscreen", "phone", "camera",
        "tuio", "other", or "" if the source does not say.
        """
        return {name: source.frame.device for name, source in self._internals.input.sources.items()}

    @property
    def came_from(self) -> str:
        """NAME:SCENE of the last run that was not the launcher, or "" if there was none."""
        return self._internals.came_from

    @property
    def is_first_run(self) -> bool:
        """Whether the server began with this run, so that a slow `start` stops nobody's play."""
        return self._internals.is_first_run

    @property
    def launcher_locked(self) -> bool:
        """Whether the operator has forbidden visitors to change the app."""
        return self._internals.launcher_locked

    @property
    def at_laptop(self) -> bool:
        """Whether people play only with mice, and so see the table from its bottom edge."""
        return self._internals.at_laptop

    def add(self, entity: E, parent: Entity | None = None) -> E:
        """Add an entity. A child has its parent's layer, and a pose and scale relative to it."""
        if not isinstance(entity, Entity):
            raise TypeError(f"add takes an Entity, not a {type(entity).__name__}")
        self._internals.add(entity, parent)
        return entity

    def remove(self, entity: Entity) -> None:
        """Remove an entity and its children, unless it has been removed already."""
        self._internals.remove(entity)

    def add_walls(self, bounce: float = 1.0, friction: float = 0.0) -> None:
        """Close the table's four edges."""
        self._internals.physics.add_walls(bounce, friction)

    def cast(self, start: Point, end: Point, radius: float = 0.0) -> CastHit | None:
        """Return where a disc that moves from `start` to `end` would first touch a solid shield."""
        return cast(self.shields, start, end, radius)

    def shields_near(self, start: Point, end: Point, distance: float) -> list[Shield]:
        """Return the shields for which `is_near` is true. It is much faster than asking each."""
        return self._internals.input.shields_near(*checked_line(start, end, distance), distance)

    def emit(self, event: Event) -> None:
        if self._internals.strict:
            require_showable(event)
        self._internals.events.append(event)
        if is_sound_file(event.sound):
            self._internals.playlist.add(event.sound, self.tick, event.volume, loop=False)

    def play(self, sound: str | os.PathLike[str], volume: float = 1, loop: bool = False) -> Playing:
        """Play a file or a built-in sound, until it ends, is stopped or the run ends."""
        if self._internals.strict:
            require_playable(sound)
        playlist = self._internals.playlist
        return Playing(playlist.add(sound, self.tick, volume, loop), playlist)

    def after(self, ticks: int, call: Callable[[], object]) -> Timer:
        """Call a function in that many ticks, before that tick's `on_tick`."""
        if not callable(call):
            raise TypeError(f"after takes a function to call later, not {call!r}")
        return self._internals.timers.after(ticks, call)

    def animate(
        self,
        entity: Entity,
        ticks: int,
        curve: Curve = "smooth",
        *,
        position: Point | None = None,
        angle: float | None = None,
        scale: Point | float | None = None,
        tint: Colour | None = None,
    ) -> Timer:
        """Move an entity from its present pose, scale and tint to those given, over `ticks`."""
        scale = (scale, scale) if isinstance(scale, int | float) else scale
        given = {"position": position, "angle": angle, "scale": scale, "tint": tint}
        goals = {name: goal for name, goal in given.items() if goal is not None}
        return self._internals.timers.animate(entity, ticks, curve, goals)

    def translate(self, text: str, /, **values: object) -> str:
        """Return English text in the table's language, with `values` in its {placeholders}."""
        return self._internals.translator.translate(text, **values)

    def restart(self) -> None:
        """End this run after this tick, and begin the app again in a fresh world."""
        self._internals.restarting = True

    def switch(self, app: str) -> None:
        """End this run after this tick, and begin another app: NAME or NAME:SCENE."""
        self._internals.next_app = app

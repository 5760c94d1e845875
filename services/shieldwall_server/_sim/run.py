"""One run: an app in its world, tick by tick."""

import hashlib
from typing import Any

import msgpack

from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.looks import Look, Polygon
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.shield import Shield
from shieldwall_server._internals import internals
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._physics.physics import Hit
from shieldwall_server._sim.dispatcher import Dispatcher
from shieldwall_server._sim.garbage import collect_unless_live
from shieldwall_server._sim.ghosts import Ghosts
from shieldwall_server._sim.menu_button import MENU_CONTROL, MenuButton
from shieldwall_server._sim.title_card import TitleCard
from shieldwall_server._widgets.shapes import box
from shieldwall_server._world.app import App
from shieldwall_server._world.theme import DEFAULT_THEME
from shieldwall_server._world.world import World

_MAX_CONTROLS = 32  # as many as a display takes
_HASHED_ENTITIES = 150  # in one state hash, at most
_MANY_BODIES = 200  # removed in one tick


class _Feedback(Entity):
    kind = "feedback"
    live = True


class Run:
    """Calls an app's hooks, and steps its world's engine, in the order of a tick."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.world: World = app.world
        self.engine = internals(self.world)
        self._dispatcher = Dispatcher(app, self.engine)
        self._menu: list[MenuButton] = []
        self._ghosts: Ghosts | None = None
        self._title_card: TitleCard | None = None
        # An app of the first release may use these names for anything.
        kind = type(app)
        title, instruction, ignored = kind.title, kind.instruction, kind.ignored_inputs
        self._title = title if isinstance(title, str) and title else kind.__name__
        self._instruction = instruction if isinstance(instruction, str) else ""
        self._title_y = kind.title_y if isinstance(kind.title_y, float) else None
        self.ignored_inputs = tuple(map(str, ignored)) if isinstance(ignored, tuple) else ()
        self._feedback = _Feedback(layer=100)
        self._collect_next = False  # whether many bodies were removed in the last tick

    def start(self, held: list[Frame], with_menu: bool) -> None:
        for frame in held:
            self.engine.input.take(frame)
        self.engine.input.advance()  # what is already down does not count as a press
        if (colour := self.engine.theme.background) != DEFAULT_THEME.background:
            edge = box(*self.engine.size, self.engine.size / 2)
            self.engine.add(Entity(Look(Polygon(edge, colour=colour)), layer=-128))
        self.app.start()
        self.set_menu(with_menu)
        self._show()

    def set_menu(self, shown: bool) -> None:
        """Add or remove the buttons that open the launcher."""
        for button in self._menu:
            self.engine.remove(button)
            self.engine.remove(button.hint)
        self._menu = [MenuButton(self.world, right) for right in (False, True)] if shown else []

    def add_title_card(self, opening: bool) -> None:
        """An app without an instruction gets its card only in a demo."""
        opening = opening and bool(self._instruction)
        self._title_card = TitleCard(
            self.engine, self._title, self._instruction, opening, self._title_y
        )

    def add_ghosts(self) -> None:
        self._ghosts = Ghosts(self.engine, self.app.ghost_hands())

    def step(self, active: bool) -> list[Event]:
        """Run one tick on the frames that were taken since the last, and return its events."""
        app, world, engine = self.app, self.world, self.engine
        world.tick = engine.tick = world.tick + 1
        if self._title_card:
            self._title_card.update(active, world.demo)
        if self._ghosts:
            active |= engine.input.take(self._ghosts.frame())
        world.idle_ticks = 0 if active else world.idle_ticks + 1
        self._dispatcher.dispatch()
        engine.timers.run(world.tick)
        app.on_tick()
        solid = [shield for shield in world.shields if shield.solid]
        for hit in engine.step(solid, world.substeps, world.top_speed):
            self._report(hit)
        self._show_feedback()
        self._show()
        self._collect_garbage()
        events, engine.events = engine.events, []
        return events

    def _show(self) -> None:
        for button in self._menu:
            if not button.alive:  # also after an app has removed all of the world's entities
                self.engine.add(button)
            button.update_hint()
        self.engine.show()

    def _report(self, hit: Hit) -> None:
        entity, other, at, self.world.hit_normal, self.world.hit_speed = hit
        if entity.alive and isinstance(other, Entity) and other.alive:
            self.app.on_hit(entity, other, at)
        elif entity.alive and isinstance(other, Shield) and isinstance(entity, Ball):
            self.app.on_shield_hit(entity, other, at)

    def _show_feedback(self) -> None:
        world, feedback = self.world, self._feedback
        if look := self.engine.manipulator.feedback() if world.feedback else None:
            feedback.look = look
            if not feedback.alive:
                world.add(feedback)
        else:
            world.remove(feedback)

    def _collect_garbage(self) -> None:
        """Collect garbage one tick after many bodies are removed, when no snapshot needs them.

        Each pymunk body is a reference cycle. Left to pile up, thousands would waste memory.
        """
        if self._collect_next:
            collect_unless_live()
        self._collect_next = self.engine.bodies_removed >= _MANY_BODIES
        self.engine.bodies_removed = 0

    def controls(self) -> list[list[str]]:
        """Return the app's rows of the help, in the table's language."""
        translate = self.engine.translator.translate
        goal = [(self._title, self._instruction)] if self._instruction else []
        rows = [*goal, *self.app.controls, *[MENU_CONTROL] * bool(self._menu)]
        return [[translate(str(text)) for text in pair] for pair in rows[:_MAX_CONTROLS]]

    def digest(self) -> str:
        """Return a hash of the state, exact to the last bit of every body.

        In a large world, the entities take turns, second by second, to add their kinds, their
        details and the poses that are not a body's.
        """
        world, entities = self.world, list(self.engine.entities.values())
        turns = len(entities) // _HASHED_ENTITIES + 1
        state: list[Any] = [world.tick, hash(world.random.getstate()[1]), self.app.status()]
        state += (
            list(self.engine.entities),
            [
                (e.kind, e.details(), None if e.body else (*e.position, e.angle))
                for e in entities[world.tick // TICK_RATE % turns :: turns]
            ],
        )
        state += [shield.solid for shield in world.shields]
        digest = hashlib.blake2b(msgpack.packb(state, default=repr), digest_size=8)
        digest.update(self.engine.input.hashed_state())
        digest.update(self.engine.physics.state())
        for material in self.engine.materials.values():
            digest.update(material.hashed_state())
        return digest.hexdigest()

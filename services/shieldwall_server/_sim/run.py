"""One run: an app in its world, tick by tick."""

import gc
import hashlib
from typing import Any

import msgpack
from pymunk import Vec2d

from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Frame
from shieldwall_server._physics.entity import Entity
from shieldwall_server._sim.menu_button import MenuButton, add_menu_buttons
from shieldwall_server._world.app import App
from shieldwall_server._world.world import World

_CROWD = 200  # bodies


class _Feedback(Entity):
    kind = "feedback"
    live = True


class Run:
    def __init__(self, app: App) -> None:
        self.app = app
        self.world: World = app.world
        self._buttons: list[MenuButton] = []
        self._feedback = _Feedback(layer=100)
        self._crowd_left = False  # in the tick before

    def start(self, held: list[Frame], with_menu: bool) -> None:
        for frame in held:
            self.world._hands.take(frame)
        self.world._hands.advance()  # what was already down is no press
        self.app.start()
        if with_menu:
            self._buttons = add_menu_buttons(self.world)

    def step(self, active: bool) -> list[Event]:
        """Run a tick on the frames that the hands have taken since the last."""
        app, world = self.app, self.world
        world.tick += 1
        world.idle_ticks = 0 if active else world.idle_ticks + 1
        for touch, pressed in world._hands.advance():
            if not any(button.takes(touch, pressed) for button in self._buttons):
                (app.on_press if pressed else app.on_lift)(touch)
        for button in self._buttons:
            button.update()
        app.on_tick()
        substeps = self._handle()
        solid = [shield for shield in world.shields if shield.solid]
        hits, bounces = world._physics.step(solid, substeps, world.top_speed)
        for material in world._materials.values():
            material._after_physics(world)
        for bounce in bounces:
            if bounce.ball.alive:
                app.on_shield_hit(bounce.ball, bounce.shield, Vec2d(bounce.at.real, bounce.at.imag))
        for hit in hits:
            if hit.entity.alive and hit.other.alive:
                app.on_hit(hit.entity, hit.other, hit.at)
        self._show_feedback()
        self._free_crowd()
        events, world._events = world._events, []
        return events

    def _handle(self) -> int:
        """Let hands act on what answers to them. Returns the substeps that this tick needs."""
        world, handling = self.world, self.world._handling
        if handling.pieces or world._materials:
            handling.follow(world.touches, world.shields)
        elif handling.traces:
            handling.follow((), ())
        else:
            return world.substeps
        return handling.act(world.substeps, world.top_speed, self._prepare_pieces)

    def _prepare_pieces(self) -> None:
        if self.world._physics._walled:
            self.world._handling.pieces.keep_within(complex(*self.world.size))
        for material in self.world._materials.values():
            material._before_physics(self.world)

    def _show_feedback(self) -> None:
        world, feedback = self.world, self._feedback
        if look := world._handling.feedback() if world.feedback else None:
            feedback.look = look
            if not feedback.alive:
                world.add(feedback)
        else:
            world.remove(feedback)

    def _free_crowd(self) -> None:
        """Each pymunk body is a cycle; left to pile up, thousands stall a tick in mid-play.

        It waits a tick, for the last snapshot that needs them.
        """
        if self._crowd_left:
            gc.collect()
        self._crowd_left, self.world._bodies_removed = self.world._bodies_removed >= _CROWD, 0

    def digest(self) -> str:
        """A hash of the state, to the last bit of every body."""
        world = self.world
        state: list[Any] = [world.tick, hash(world.random.getstate()[1]), self.app.status()]
        state += [
            (e.id, e.kind, e.details(), None if e.body else (*e._position, e._angle))
            for e in world._entities.values()
        ]
        state += [touch.position for touch in world.touches]
        state += [(shield.position, shield.solid) for shield in world.shields]
        digest = hashlib.blake2b(msgpack.packb(state, default=repr), digest_size=8)
        digest.update(world._physics.state())
        for material in world._materials.values():
            digest.update(material._state())
        return digest.hexdigest()

"""The Sandbox app: it runs one scene at a time, and keeps the technique between scenes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from shieldwall_server.api import (
    TICK_RATE,
    App,
    Entity,
    Event,
    GhostMove,
    Look,
    Technique,
    Touch,
    Vec2d,
    translatable,
)
from . import _ghosts
from ._cloth_and_cards import Cards, Cloths
from ._granular import Gather, Sand
from ._menu import EYE, TECHNIQUE_ICONS, Choice, Menu
from ._playground import Playground
from ._rules import Rules
from ._scene import Scene
from ._tasks import Place, Sort, Steer
from ._timed_task import Task

_SCENES: dict[str, type[Scene]] = {
    "playground": Playground,
    "gather": Gather,
    "sand": Sand,
    "cloth": Cloths,
    "cards": Cards,
    "place": Place,
    "sort": Sort,
    "steer": Steer,
}
_TECHNIQUE_CONTROLS = (
    (translatable("1 to 5"), translatable("hybrid, force, joints, proxy, particles")),
    (translatable("V"), translatable("show where the technique acts")),
)
_AUDIBLE = 120.0  # mm/s


class Sandbox(App):
    """Scenes of things to push, gather, fold and throw, and three timed tasks."""

    title = "Sandbox"
    instruction = "Push, gather and throw things with your hands"
    title_y = 0.2  # clear of the scene's goal
    rules: Rules
    scenes = tuple(_SCENES)
    Rules = Rules
    controls = (("Space", "lay the scene out afresh"), ("N", "next scene"))

    @classmethod
    def picture(cls, scene: str) -> Look:
        return _SCENES[scene].picture

    def start(self) -> None:
        world = self.world
        world.technique, world.feedback = self.rules.technique, self.rules.feedback
        world.add_walls(bounce=0.75, friction=0.2)
        world.space.collision_bias = 0.7**TICK_RATE  # resolves overlaps in a few ticks
        self._scene = _SCENES[self.scene](world, self.rules)
        self._used, self._knocked_at, self._is_clearing = False, 0, False
        techniques = [
            Choice(name, icon, 1, partial(self._use, name), partial(self._uses, name))
            for name, icon in TECHNIQUE_ICONS.items()
        ]
        techniques.append(Choice("feedback", EYE, 1, self._switch_feedback, lambda: world.feedback))
        scenes = [
            Choice(name, scene.picture, 0.28, partial(self._open, name), partial(self._shows, name))
            for name, scene in _SCENES.items()
        ]
        menus = [(scenes, 1)]
        if self.rules.offer_techniques:
            menus.insert(0, (techniques, -1))
            self.controls = (*self.controls, *_TECHNIQUE_CONTROLS)  # type: ignore[misc, assignment]
        self._menus = [
            Menu(world, choices, side, way, alone=len(menus) == 1)
            for side in ((1, -1) if self.rules.buttons else ())
            for choices, way in menus
        ]

    def on_press(self, touch: Touch) -> None:
        for menu in self._menus:
            menu.close()

    def on_tick(self) -> None:
        world = self.world
        if self._is_clearing:
            self._open(self.scene)
        else:
            self._scene.update()
        if isinstance(self._scene, Task) and self._scene.is_over:
            self._open(self.scene)
        for menu in self._menus:
            menu.update()
        if isinstance(self._scene, Task):
            self._scene.show_times(not any(menu.is_open for menu in self._menus))
        self._used |= world.idle_ticks == 0
        if self._used and 0 < self.rules.tidy_seconds * TICK_RATE <= world.idle_ticks:
            world.restart()

    def on_hit(self, entity: Entity, other: Entity, at: Vec2d) -> None:
        if not (entity.body and other.body) or self.world.tick < self._knocked_at + 4:
            return
        if (entity.body.velocity - other.body.velocity).length > _AUDIBLE:
            self._knocked_at = self.world.tick
            self.world.emit(Event("knock", at, sound="click" if other.kind == "ball" else "knock"))

    def ghost_hands(self) -> list[Iterator[GhostMove]]:
        return [_ghosts.play(self.world, top) for top in (False, True)]

    def status(self) -> dict[str, Any]:
        world = self.world
        chosen = {"scene": self.scene, "technique": world.technique, "feedback": world.feedback}
        return chosen | self._scene.status()

    def on_key(self, key: str) -> None:
        for number, technique in enumerate(TECHNIQUE_ICONS, 1):
            if key == str(number):
                self._use(technique)
        if key == "v":
            self._switch_feedback()
        elif key in ("space", "n"):
            index = self.scenes.index(self.scene) + (key == "n")
            self._open(self.scenes[index % len(self.scenes)])

    def _open(self, scene: str) -> None:
        """Replace the scene. If the old one takes several ticks to clear, `on_tick` goes on."""
        self.scene, self._is_clearing = scene, not self._scene.clear()
        if not self._is_clearing:
            self._scene = _SCENES[scene](self.world, self.rules)

    def _shows(self, scene: str) -> bool:
        return self.scene == scene

    def _use(self, technique: Technique) -> None:
        if technique != self.world.technique:
            self.world.technique = technique
            self._restart_trial()

    def _uses(self, technique: Technique) -> bool:
        return self.world.technique == technique

    def _switch_feedback(self) -> None:
        self.world.feedback = not self.world.feedback
        self._restart_trial()

    def _restart_trial(self) -> None:
        """Restart a running task, since a result must be measured under one condition."""
        if isinstance(self._scene, Task) and self._scene.phase == "running":
            self._open(self.scene)

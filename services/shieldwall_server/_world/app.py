"""The base class of apps."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal

from pymunk import Vec2d

from shieldwall._config.settings import Settings
from shieldwall._protocol.looks import Look, Text
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._physics.entity import Ball, Entity
from shieldwall_server._world.ghost_move import GhostMove
from shieldwall_server._world.world import World


class App:
    """The rules of one game. A new instance, in a new world, is made for each run.

    A run must replay exactly: count time in `world.tick`, draw from `world.random`, never iterate
    over a set, and touch no file, socket or clock.
    """

    title: ClassVar[str] = ""  # in English, for the launcher; if empty, the app's name is shown
    instruction: ClassVar[str] = ""  # in English: its goal in one line, shown under the title
    title_y: ClassVar[float | None] = None  # of the title's strip, as a share of the table's height
    scenes: ClassVar[tuple[str, ...]] = ("default",)
    has_scene_menu: ClassVar[bool] = False  # if so, the launcher offers only the first scene
    Rules: ClassVar[type[Settings]] = Settings  # the app's table of the config: [apps.NAME]
    controls: ClassVar[tuple[tuple[str, str], ...]] = ()  # for the help overlay: control, meaning
    ignored_inputs: ClassVar[tuple[Literal["hands", "second_finger"], ...]] = ()  # for the help
    plays_demo: ClassVar[bool] = False  # whether the demo's scripted hands reach it
    keeps_work: ClassVar[bool] = False  # whether a replay plays in a separate run from people

    def __init__(self, world: World, scene: str, rules: Any) -> None:
        self.world = world
        self.scene = scene  # one of `scenes`; an app that changes scene in a run keeps it current
        self.rules = rules

    @classmethod
    def picture(cls, scene: str) -> Look:
        """Return the launcher's picture of a scene: about 100 mm across, centred on the origin."""
        return Look(Text((scene if len(cls.scenes) > 1 else cls.__name__)[:1].upper(), 80, glow=6))

    def start(self) -> None:
        """Fill the empty world."""

    def on_press(self, touch: Touch) -> None:
        """Called when a finger comes down."""

    def on_lift(self, touch: Touch) -> None:
        """Called when a finger lifts, even one that was already down when the run began."""

    def on_key(self, key: str) -> None:
        """Called when a key goes down at any display, with a name such as "space" or "n"."""

    def on_tag(self, tag: int, shield: Shield) -> None:
        """Called when a tagged object is put down, or was there when the run began."""

    def on_tag_lost(self, tag: int, shield: Shield) -> None:
        """Called when a tagged object is taken away."""

    def on_tick(self) -> None:
        """Called once in each tick, after the input and the timers, and before the physics."""

    def on_hit(self, entity: Entity, other: Entity, at: Vec2d) -> None:
        """Called when `other` begins to touch `entity`, whose `reports_hits` is set."""

    def on_shield_hit(self, ball: Ball, shield: Shield, at: Vec2d) -> None:
        """Called when a ball bounces off a hand or an object."""

    def on_command(self, name: str, value: Any) -> None:
        """Called with a command from the command line."""

    def on_stop(self) -> None:
        """Save now: the run or the server is ending, or a replay is about to touch this world."""

    def ghost_hands(self) -> Iterable[Iterable[GhostMove | None]]:
        """Return the moves of each hand that plays in the attract loop. None waits for a tick."""
        return ()

    def has_work_in_progress(self) -> bool:
        """Return whether someone's work would be lost if the attract loop began now."""
        return False

    def status(self) -> dict[str, Any]:
        """Return plain data for `simulate --json` and `status`."""
        return {}

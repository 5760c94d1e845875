"""The rules of the levels: the budget, and when a star counts."""

import math
from collections.abc import Callable

from shieldwall_server.api import (
    TICK_RATE,
    Entity,
    Event,
    Look,
    Polygon,
    Sound,
    Vec2d,
    faded,
    ring,
    ticks,
    translatable,
)
from .. import _art as art
from .._arena import Arena
from .._art import GOLD, PALE
from .._scenes import extent
from .catalogue import Level, levels
from .hint import Hint
from .scoreboard import Scoreboard

_RADIUS = 15.0
_STANDING_TICKS = ticks(0.6)  # for which a structure must stand before it wins
_PAUSE, _LAST_PAUSE = ticks(2.5), ticks(6)
_WARNING_TICKS = ticks(2.5)
_SOLUTION_AFTER = ticks(40)  # of trying
_STAR = Look(Polygon(art.star(_RADIUS), colour=GOLD, glow=12))
_TOUCHED = Look(Polygon(art.star(_RADIUS), colour=(255, 250, 225), glow=26))
_NO_BRICKS = translatable("No bricks left: move one, or undo")
_PROPPED = translatable("It must stand without hands or objects")


class Stars:
    """Runs the levels. Only what stands on the ground counts, so no throw or prop wins."""

    def __init__(
        self, arena: Arena, buttons: dict[str, Vec2d], clear: Callable[[], None], zoom: float
    ) -> None:
        """`buttons` has the place of each piece in the tray, and `clear` empties the table."""
        self._arena, self._clear, self._world = arena, clear, arena.world
        self.levels = levels(arena)
        self.number = 0  # of the level on the table, from 1; or 0 in a study scene
        self.won = 0
        self.height = 0.0  # mm; the top of the highest still brick
        self._done: set[int] = set()  # the levels that were won in this round
        self._stars: list[Entity] = []
        self._ring = self._world.add(Entity(layer=24))
        self._ring.live = True
        self.scoreboard = Scoreboard(arena, len(self.levels), self.begin, zoom)
        self._hint = Hint(self._world, buttons)
        self._revision = self._shown_at = self._standing = self._warn_until = 0
        self._began: int | None = None  # the tick of the level's first brick
        self._next_at: int | None = None  # after a win, the tick at which the next level begins
        self._propped = False

    @property
    def level(self) -> Level | None:
        """The level that is still to be won, if any."""
        return self.levels[self.number - 1] if self.number and self._next_at is None else None

    @property
    def bricks_left(self) -> int | None:
        return self.level.budget - len(self._arena.bricks) if self.level else None

    def begin(self, number: int) -> None:
        """Clear the table, and set up this level; or with 0, none."""
        self._clear()
        if len(self._done) == len(self.levels):
            self._done = set()
        self.number, self._began, self._next_at, self._propped = number, None, None, False
        self._standing, self._warn_until, self._shown_at = 0, 0, self._world.tick
        self._place(self.level.stars if self.level else [])
        self.scoreboard.begin(number)

    def resume(self) -> None:
        """Begin the next level that has not been won, or the first if all have."""
        count = len(self.levels)
        order = [(self.number + n) % count + 1 for n in range(count)]
        self.begin(next((number for number in order if number not in self._done), 1))

    def allow(self, count: int) -> bool:
        """Return whether so many more pieces fit the budget. If not, the scoreboard says so."""
        if (left := self.bricks_left) is None:
            return not self.number
        self._warn_until = self._world.tick + _WARNING_TICKS * (count > left)
        return count <= left

    def update(self) -> None:
        arena, world = self._arena, self._world
        if self._revision != arena.stability.revision:
            self._revision = arena.stability.revision
            self._measure()
        if self._next_at is not None and world.tick >= self._next_at:
            self.resume()
        if self.level:
            self._judge(self.level)
        self._show()

    def _measure(self) -> None:
        arena = self._arena
        still = (brick for brick in arena.bricks if brick.still)
        tops = [b.at.imag - min(extent(b.angle)[1], abs(b.half)) for b in still]
        self.height = arena.floor - min(tops, default=arena.floor)
        self.scoreboard.show_height(self.height)

    def _place(self, places: list[complex]) -> None:
        for star in self._stars:
            self._world.remove(star)
        self._stars = [Entity(_STAR, at, layer=-1) for at in art.pairs(places)]
        for star in self._stars:
            star.kind = "star"
            self._world.add(star)

    def _judge(self, level: Level) -> None:
        arena = self._arena
        if self._began is None and any(not brick.ghost for brick in arena.bricks):
            self._began = self._world.tick
        still = [brick for brick in arena.bricks if brick.still]
        touching = [[b for b in still if b.distance_to(at) < _RADIUS] for at in level.stars]
        structures = arena.graph.structures(arena.bricks) if any(touching) else []
        propped = {
            b for bricks in structures if any(b.shield_links for b in bricks) for b in bricks
        }
        reached = [any(brick not in propped for brick in bricks) for bricks in touching]
        self._propped = any(b and not ok for b, ok in zip(touching, reached, strict=True))
        for star, ok in zip(self._stars, reached, strict=True):
            star.look = _TOUCHED if ok else _STAR
        # A brick that was restored or set down with its load is still before statics has seen it.
        self._standing = self._standing + arena.checked if all(reached) else 0
        if self._standing >= _STANDING_TICKS:
            self._win()

    def _win(self) -> None:
        world = self._world
        self.won += 1
        self._done.add(self.number)
        last = len(self._done) == len(self.levels)
        sound: Sound = "fanfare" if last else "chime"
        for star in self._stars:
            at, size = star.position, 260 if last else 90
            world.emit(Event("star", at, effect="fireworks", sound=sound, colour=GOLD, size=size))
        self.scoreboard.report(round((world.tick - (self._began or 0)) / TICK_RATE, 1), last)
        self._next_at, self._standing = world.tick + (_LAST_PAUSE if last else _PAUSE), 0
        self._place([])

    def _show(self) -> None:
        world, level, tick = self._world, self.level, self._world.tick
        size = min((tick - self._shown_at) / 15, 1) * (1 + 0.08 * math.sin(tick / 14))
        for star in self._stars:
            star.scale, star.angle = (size, size), 0.15 * math.sin(tick / 37)
        self._ring.look = None
        if share := self._standing / _STANDING_TICKS:
            self._ring.position = self._stars[0].position
            self._ring.look = Look(ring(_RADIUS + 8, share, 2.5, colour=faded(GOLD, 0.9), glow=6))
        self.scoreboard.show_progress(self._done)
        if level:
            warning = _NO_BRICKS if tick < self._warn_until else _PROPPED if self._propped else ""
            self.scoreboard.show_level(level, len(self._arena.bricks), warning)
        struggles = self._began is not None and tick - self._began > _SOLUTION_AFTER
        outlined = level if self.number == 1 or struggles else None
        self._hint.update(outlined, demonstrate=not (self._arena.bricks or world.demo))
        stars = [(world.translate("STARS {count}", count=self.won), GOLD)] * bool(self.number)
        world.score = (*stars, (f"   {self.height / 10:.0f} cm", PALE))

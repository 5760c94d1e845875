"""Shows the score and messages, and emits an effect and a sound for each event of a game."""

from shieldwall_server.api import (
    Colour,
    Effect,
    Entity,
    Event,
    Look,
    Sound,
    Text,
    Vec2d,
    World,
    faded,
    mixed,
    ticks,
    translatable,
)
from .._physics.ball import SteelBall
from .._physics.flipper import Flipper
from .._physics.machine import Hit, Machine
from .._physics.parts import Magnet, Rail, Ramp
from .._playfield.entries import Playfield
from .._playfield.geometry import point
from .._playfield.viewport import Viewport
from .._scoring import Award, Scoring
from . import art
from .art import GOLD, WHITE
from .lights import Lights
from .sprites import BALLS, LAMPS, RAMP_BALLS, WORDS, Sprites

_LOUD = 220.0  # the speed of an impact that is heard
_MESSAGE_TICKS, _POPUP_TICKS, _CELEBRATION_TICKS = ticks(2.5), ticks(0.9), ticks(3)
_POPUPS = 8


class View:
    """Everything that a player sees and hears."""

    def __init__(
        self, world: World, playfield: Playfield, machine: Machine, viewport: Viewport
    ) -> None:
        self.silent = False
        self._world, self._machine, self._viewport = world, machine, viewport
        self._size = playfield.header.size
        self._sprites = sprites = Sprites(world, viewport)
        self._lights = Lights(sprites, playfield, machine)
        self.buttons, self.show_power = self._lights.buttons, self._lights.power.show
        self._middle, best = point(playfield.display.score), point(playfield.display.best)
        self._score = _Number(sprites.add(None, self._middle, LAMPS, kind="score"), 30, 112)
        self._best = _Number(sprites.add(None, best + 22j, LAMPS), 18, 130)
        sprites.add(art.CROWN, best, LAMPS).tint = self._best.entity.tint = GOLD
        self._today = sprites.add(None, best + 42j, LAMPS)
        self._line = sprites.add(None, self._middle + 29j, LAMPS)
        self._spares = sprites.add(None, self._middle + 58j, LAMPS)
        self._banner = sprites.add(None, self._middle - 48j, WORDS)
        self._popups = [(sprites.add(None, 0j, WORDS), 0j, 0) for _ in range(_POPUPS)]
        self._message = "", 0
        self._fireworks_until = 0

    def clear(self) -> None:
        self._message, self._fireworks_until = ("", 0), 0
        self._lights.clear()

    def flipped(self, flipper: Flipper) -> None:
        self._lights.flash(flipper)
        self._emit("flip", flipper.pivot, "thump")

    def out_of_power(self, flipper: Flipper) -> None:
        self._emit("no_power", flipper.pivot, "click", "sparks", art.RED, 12)
        message, since = self._message
        if not message or self._world.tick - since >= _MESSAGE_TICKS:
            self._show_message(translatable("WAIT FOR THE BALL"))

    def launched(self, at: complex) -> None:
        self._emit("launch", at, "spring", "sparks", GOLD, 14)

    def knocked(self, hit: Hit) -> None:
        if isinstance(hit.part, SteelBall):
            self._emit("clack", hit.at, "click", "flash", WHITE, 10)
        elif hit.speed > _LOUD:
            self._emit("knock", hit.at, "knock")

    def blocked(self, at: Vec2d, colour: Colour, speed: float) -> None:
        if speed > _LOUD / 3 * self._viewport.zoom:
            self._emit("block", self._viewport.to_field(at), "bounce", "flash", colour, 14)

    def nudged(self, at: complex) -> None:
        self._emit("nudge", at, "knock", "ring", WHITE, 45)

    def scored(self, rail: Rail, at: complex, award: Award) -> None:
        self._lights.flash(rail)
        colour = rail.piece.rgb
        if rail.kind == "bumper":
            self._emit("bumper", rail.middle, "bell", "ring", colour, rail.radius * 3)
        elif rail.kind == "slingshot":
            self._emit("slingshot", at, "zap", "flash", colour, 16)
        elif rail.kind == "lane":
            self._emit("lane", rail.middle, "blip", "ring", colour, 30)
        else:
            self._emit("target", at, "blip", "sparks", colour, 20)
        if award.message:
            self._emit("bank", rail.middle, "chime", "fireworks", colour, 80)
        self._show_award(award, rail.middle, colour)

    def ramp_entered(self, ramp: Ramp) -> None:
        self._lights.flash(ramp)
        self._emit("ramp_entered", ramp.mouth, "whoosh", "flash", ramp.piece.rgb, 20)

    def ramp_made(self, ramp: Ramp, award: Award) -> None:
        self._emit("ramp", ramp.points[-1], "chime", "ring", ramp.piece.rgb, 70)
        self._show_award(award, ramp.points[-1], ramp.piece.rgb)
        if award.message == "JACKPOT":
            self.celebrate(award.message, ticks(1))

    def caught(self, magnet: Magnet, award: Award) -> None:
        self._emit("multiball", magnet.at, "hum", "ring", magnet.piece.rgb, 380)
        self._show_award(award, magnet.at, magnet.piece.rgb)
        self.celebrate(award.message)

    def saved(self, at: complex) -> None:
        self._emit("saved", at, "chime", "ring", art.CYAN, 130)
        self._show_message(translatable("BALL SAVED"))

    def drained(self, at: complex, last: bool) -> None:
        self._emit("drain", at, "loss" if last else "knock", "sparks", art.RED, 60 if last else 25)

    def celebrate(self, message: str, duration: int = _CELEBRATION_TICKS) -> None:
        self._emit("fanfare", self._middle, "fanfare")
        self._show_message(message)
        self._fireworks_until = self._lights.celebrate_until = self._world.tick + duration

    def game_over(self, record: bool) -> None:
        self._emit("game_over", self._middle, "")
        if record:
            self.celebrate(translatable("HIGH SCORE"), 2 * _CELEBRATION_TICKS)
        else:
            self._show_message(translatable("GAME OVER"))

    def _show_message(self, message: str, factor: int = 0) -> None:
        self._message = self._world.translate(message, factor=factor), self._world.tick

    def _show_award(self, award: Award, at: complex, colour: Colour) -> None:
        if award.message:
            self._show_message(award.message, award.factor)
        if award.points >= 100:
            entity = self._popups.pop(0)[0]
            entity.look = art.words(f"{award.points:,}", 13 if award.points < 1000 else 19)
            entity.tint = mixed(colour, WHITE, 0.6)
            self._popups.append((entity, at, self._world.tick))

    def _emit(
        self,
        kind: str,
        at: complex,
        sound: Sound,
        effect: Effect = "",
        colour: Colour = WHITE,
        size: float = 20,
    ) -> None:
        place, reach = self._viewport.to_table(at), size * self._viewport.zoom
        sound = "" if self.silent else sound
        self._world.emit(Event(kind, place, effect=effect, sound=sound, colour=colour, size=reach))

    def _show_balls(self) -> None:
        for ball in self._machine.balls:
            ball.look, ball.layer = art.BALL, RAMP_BALLS if ball.ramp else BALLS
            self._sprites.resize(ball, 1 + 0.25 * ball.ramp.height(ball.along) if ball.ramp else 1)

    def show_today(self, best: float | None) -> None:
        words = self._world.translate("Today {result}", result=format(best or 0, ","))
        self._today.look = art.words(words, 11, width=130) if best else None

    def update(
        self, phase: str, scoring: Scoring, balls_left: int, best: int, pull: float | None
    ) -> None:
        tick, attract = self._world.tick, phase != "playing"
        self._show_balls()
        self._lights.update(scoring, attract, pull)
        self._score.show(scoring.score)
        self._best.show(best)
        record = self._world.translate("best {score}", score=format(best, ","))
        self._world.score = ((f"{scoring.score:,}", WHITE), (f"   {record}", GOLD))
        self._spares.look = art.spare_balls(balls_left)
        self._line.players_only = attract
        if attract:
            translate = self._world.translate
            invitations = translate("TOUCH TO PLAY"), translate("Click to play").upper()
            self._line.look = art.words(invitations[self._world.at_laptop], 12, width=120)
            self._line.tint = faded(art.CYAN, 0.4 + abs(tick % 80 - 40) / 50)
        else:
            self._line.look = art.words(f"×{scoring.multiplier}", 17)
            self._line.tint = faded(art.GREEN, 1 if scoring.multiplier > 1 else 0.25)
        self._float_words(tick)
        if tick < self._fireworks_until and tick % 15 == 0:
            beat = tick // 15  # not `world.random`: the view must not change the game
            x, y = 0.15 + beat * 0.382 % 0.7, 0.15 + beat * 0.17 % 0.3
            at = complex(self._size[0] * x, self._size[1] * y)
            self._emit("fireworks", at, "", "fireworks", (art.PINK, GOLD, art.CYAN)[beat % 3], 90)

    def _float_words(self, tick: int) -> None:
        message, since = self._message
        age = tick - since
        self._banner.look = (
            art.words(message, 27, 300) if message and age < _MESSAGE_TICKS else None
        )
        self._banner.tint = faded(GOLD, (_MESSAGE_TICKS - age) / 20)
        self._sprites.resize(self._banner, 1 + 0.7 * max(1 - age / 10, 0) ** 2)
        for entity, at, born in self._popups:
            if (share := (tick - born) / _POPUP_TICKS) >= 1:
                entity.look = None
            elif entity.look:
                entity.position = self._viewport.to_table(at - (22 + 24 * share) * 1j)
                entity.tint = faded(entity.tint, 2.5 * (1 - share))


class _Number:
    """A displayed number, which shrinks to stay within a width."""

    def __init__(self, entity: Entity, size: float, width: float) -> None:
        self.entity, self._size, self._width = entity, size, width
        self._value: int | None = None

    def show(self, value: int) -> None:
        if value != self._value:
            self._value, text = value, f"{value:,}"
            size = min(self._size, self._width / (0.52 * len(text)))
            self.entity.look = Look(Text(text, size, glow=4))

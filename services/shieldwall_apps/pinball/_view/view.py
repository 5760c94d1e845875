"""All that is seen and heard: the score, the news, and the effect of each thing that happens."""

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
)

from .._physics.machine import Hit, Machine
from .._physics.parts import Flipper, Magnet, Marble, Rail, Ramp
from .._playfield.entries import Playfield
from .._playfield.geometry import point
from .._playfield.viewport import Fit
from .._scoring import Prize, Scoring
from . import art
from .art import GOLD, WHITE
from .lights import Lights
from .sprites import LAMPS, WORDS, BallEntity, Stage

_LOUD = 220.0  # the speed of an impact that is heard
_NEWS_TICKS, _POPUP_TICKS, _PARTY_TICKS = ticks(2.5), ticks(0.9), ticks(3)
_POPUPS = 8


class Show:
    def __init__(self, world: World, playfield: Playfield, machine: Machine, fit: Fit) -> None:
        self.silent = False
        self._world, self._machine, self._fit = world, machine, fit
        self._size = playfield.header.size
        self._stage = stage = Stage(world, fit)
        self._lights = Lights(stage, playfield, machine)
        self._balls: dict[Marble, BallEntity] = {}
        self._middle, best = point(playfield.display.score), point(playfield.display.best)
        self._score = _Number(stage.add(None, self._middle, LAMPS, kind="score"), 30, 112)
        self._best = _Number(stage.add(None, best + 22j, LAMPS), 18, 130)
        stage.add(art.CROWN, best, LAMPS).tint = self._best.entity.tint = GOLD
        self._line = stage.add(None, self._middle + 29j, LAMPS)
        self._spares = stage.add(None, self._middle + 58j, LAMPS)
        self._banner = stage.add(None, self._middle - 48j, WORDS)
        self._popups = [(stage.add(None, 0j, WORDS), 0j, 0) for _ in range(_POPUPS)]
        self._news = "", 0
        self._fireworks_until = 0

    def clear(self) -> None:
        self._news, self._fireworks_until = ("", 0), 0
        self._lights.clear()

    def flipped(self, flipper: Flipper) -> None:
        self._lights.flash(flipper)
        self._emit("flip", flipper.pivot, "thump")

    def launched(self, at: complex) -> None:
        self._emit("launch", at, "spring", "sparks", GOLD, 14)

    def knocked(self, hit: Hit) -> None:
        if isinstance(hit.part, Marble):
            self._emit("clack", hit.at, "click", "flash", WHITE, 10)
        elif hit.speed > _LOUD:
            self._emit("knock", hit.at, "knock")

    def blocked(self, at: Vec2d, colour: Colour, speed: float) -> None:
        if speed > _LOUD / 2:
            self._emit("block", self._fit.to_field(at), "bounce", "flash", colour, 14)

    def nudged(self, at: complex) -> None:
        self._emit("nudge", at, "knock", "ring", WHITE, 45)

    def scored(self, rail: Rail, at: complex, prize: Prize) -> None:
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
        if prize.news:
            self._emit("bank", rail.middle, "chime", "fireworks", colour, 80)
        self._award(prize, rail.middle, colour)

    def ramp_entered(self, ramp: Ramp) -> None:
        self._lights.flash(ramp)
        self._emit("ramp_entered", ramp.mouth, "whoosh", "flash", ramp.piece.rgb, 20)

    def ramp_made(self, ramp: Ramp, prize: Prize) -> None:
        self._emit("ramp", ramp.points[-1], "chime", "ring", ramp.piece.rgb, 70)
        self._award(prize, ramp.points[-1], ramp.piece.rgb)
        if prize.news == "JACKPOT":
            self.celebrate(prize.news, ticks(1))

    def caught(self, magnet: Magnet, prize: Prize) -> None:
        self._emit("multiball", magnet.at, "hum", "ring", magnet.piece.rgb, 380)
        self._award(prize, magnet.at, magnet.piece.rgb)
        self.celebrate(prize.news)

    def saved(self, at: complex) -> None:
        self._emit("saved", at, "chime", "ring", art.CYAN, 130)
        self._tell("BALL SAVED")

    def drained(self, at: complex, last: bool) -> None:
        self._emit("drain", at, "loss" if last else "knock", "sparks", art.RED, 60 if last else 25)

    def celebrate(self, news: str, duration: int = _PARTY_TICKS) -> None:
        self._emit("fanfare", self._middle, "fanfare")
        self._tell(news)
        self._fireworks_until = self._lights.party_until = self._world.tick + duration

    def game_over(self, record: bool) -> None:
        self._emit("game_over", self._middle, "")
        if record:
            self.celebrate("HIGH SCORE", 2 * _PARTY_TICKS)
        else:
            self._tell("GAME OVER")

    def _tell(self, news: str) -> None:
        self._news = news, self._world.tick

    def _award(self, prize: Prize, at: complex, colour: Colour) -> None:
        if prize.news:
            self._tell(prize.news)
        if prize.points >= 100:
            entity = self._popups.pop(0)[0]
            entity.look = art.words(f"{prize.points:,}", 13 if prize.points < 1000 else 19)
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
        place, reach = self._fit.to_table(at), size * self._fit.zoom
        sound = "" if self.silent else sound
        self._world.emit(Event(kind, place, effect=effect, sound=sound, colour=colour, size=reach))

    def place_balls(self) -> None:
        for ball in [ball for ball in self._balls if ball not in self._machine.balls]:
            self._world.remove(self._balls.pop(ball))
        for ball in self._machine.balls:
            if ball not in self._balls:
                self._balls[ball] = self._world.add(BallEntity(ball, self._fit))
            self._balls[ball].follow()

    def update(
        self, phase: str, scoring: Scoring, balls_left: int, best: int, pull: float | None
    ) -> None:
        tick, inviting = self._world.tick, phase != "playing"
        self.place_balls()
        self._lights.update(scoring, inviting, pull)
        self._score.show(scoring.score)
        self._best.show(best)
        self._world.score = ((f"{scoring.score:,}", WHITE), (f"   best {best:,}", GOLD))
        self._spares.look = art.spare_balls(balls_left)
        if inviting:
            self._line.look = art.words("TOUCH TO PLAY", 12)
            self._line.tint = faded(art.CYAN, 0.4 + abs(tick % 80 - 40) / 50)
        else:
            self._line.look = art.words(f"×{scoring.multiplier}", 17)
            self._line.tint = faded(art.GREEN, 1 if scoring.multiplier > 1 else 0.25)
        self._float_words(tick)
        if tick < self._fireworks_until and tick % 15 == 0:
            beat = tick // 15  # not from the world's generator: the show must not change the game
            at = complex(
                self._size[0] * (0.15 + beat * 0.382 % 0.7),
                self._size[1] * (0.15 + beat * 0.17 % 0.3),
            )
            self._emit("fireworks", at, "", "fireworks", (art.PINK, GOLD, art.CYAN)[beat % 3], 90)

    def _float_words(self, tick: int) -> None:
        news, since = self._news
        age = tick - since
        self._banner.look = art.words(news, 27) if news and age < _NEWS_TICKS else None
        self._banner.tint = faded(GOLD, (_NEWS_TICKS - age) / 20)
        self._stage.resize(self._banner, 1 + 0.7 * max(1 - age / 10, 0) ** 2)
        for entity, at, born in self._popups:
            if (share := (tick - born) / _POPUP_TICKS) >= 1:
                entity.look = None
            elif entity.look:
                entity.position = self._fit.to_table(at - (22 + 24 * share) * 1j)
                entity.tint = faded(entity.tint, 2.5 * (1 - share))


class _Number:
    """It shrinks to stay within a width."""

    def __init__(self, entity: Entity, size: float, width: float) -> None:
        self.entity, self._size, self._width = entity, size, width
        self._value: int | None = None
        entity.live = True

    def show(self, value: int) -> None:
        if value != self._value:
            self._value, text = value, f"{value:,}"
            size = min(self._size, self._width / (0.52 * len(text)))
            self.entity.look = Look(Text(text, size, glow=4))

"""The score and the awards of one game. Times are in ticks of the world."""

from dataclasses import dataclass

from shieldwall_server.api import ticks, translatable
from ._physics.machine import Machine
from ._physics.parts import Rail, Ramp
from ._playfield import entries

MAX_MULTIPLIER = 5
_SLINGSHOT, _LIT_TARGET, _BANK, _JACKPOT = 10, 50, 2500, 5000
_FRENZY_FACTOR, _LONGEST_COMBO = 10, 5
_FRENZY, _SAVER, _COMBO, _BANK_RESET = ticks(25), ticks(15), ticks(7), ticks(1.5)


@dataclass(frozen=True)
class Award:
    """The points that a hit won, and a message to show."""

    points: int
    message: str = ""  # in English; {factor} in it stands for `factor`
    factor: int = 0


class Scoring:
    """The score, the multiplier and the timed awards."""

    def __init__(self, machine: Machine) -> None:
        self._banks: dict[int, list[Rail]] = {}  # by identity: a mirror image may equal its bank
        for rail in machine.rails:
            rail.lit = False
            if isinstance(rail.piece, entries.Bank):
                self._banks.setdefault(id(rail.piece), []).append(rail)
        self._resets: dict[int, int] = {}
        self.score = 0
        self.multiplier = 1
        self.magnet_lit = False
        self.multiball = False
        self.frenzy_until = self.saver_until = self.combo_until = 0
        self._combo = self._jackpots = 0

    def update(self, tick: int) -> None:
        for bank, due in list(self._resets.items()):
            rails = self._banks[bank]
            opened = self.magnet_lit and getattr(rails[0].piece, "award", "") == "magnet"
            if tick >= due and not opened:  # the way to a lit magnet stays open
                del self._resets[bank]
                for rail in rails:
                    rail.lit = False

    def next_ball(self) -> None:
        self.multiplier = 1
        self.frenzy_until = self.saver_until = self.combo_until = 0

    def shift_lanes(self, way: int) -> None:
        """Rotate the lanes' lights, so that a player can move an unlit lane under the ball."""
        for rails in self._banks.values():
            if rails[0].kind == "lane":
                lights = [rail.lit for rail in rails]
                for index, rail in enumerate(rails):
                    rail.lit = lights[(index - way) % len(rails)]

    def hit(self, rail: Rail, tick: int) -> Award:
        piece = rail.piece
        if isinstance(piece, entries.Bumper):
            return self._win(piece.score * (_FRENZY_FACTOR if tick < self.frenzy_until else 1))
        if not isinstance(piece, entries.Bank):
            return self._win(_SLINGSHOT)
        if rail.lit:
            return self._win(_LIT_TARGET)
        rail.lit = True
        if not all(other.lit for other in self._banks[id(piece)]):
            return self._win(piece.score)
        self._resets[id(piece)] = tick + _BANK_RESET
        return self._win(piece.score + _BANK, *self._award(piece.award, tick))

    def _award(self, award: str, tick: int) -> tuple[str, int]:
        if award == "multiplier":
            self.multiplier = min(self.multiplier + 1, MAX_MULTIPLIER)
            return translatable("SCORES ×{factor}"), self.multiplier
        if award == "frenzy":
            self.frenzy_until = tick + _FRENZY
            return translatable("BUMPERS ×{factor}"), _FRENZY_FACTOR
        if award == "saver":
            self.save_balls(tick)
            return translatable("BALL SAVER"), 0
        if self.multiball:
            return translatable("WALL DOWN"), 0
        self.magnet_lit = True
        return translatable("SHOOT THE MAGNET"), 0

    def save_balls(self, tick: int) -> None:
        self.saver_until = max(self.saver_until, tick + _SAVER)

    def ramp_made(self, ramp: Ramp, tick: int) -> Award:
        self._combo = min(self._combo + 1, _LONGEST_COMBO) if tick < self.combo_until else 1
        self.combo_until = tick + _COMBO
        if self.multiball:
            self._jackpots += 1
            return self._win(
                _JACKPOT * min(self._jackpots, _LONGEST_COMBO), translatable("JACKPOT")
            )
        message = translatable("COMBO ×{factor}") if self._combo > 1 else ""
        return self._win(ramp.piece.score * self._combo, message, self._combo)

    def caught(self) -> Award:
        self.multiball, self._jackpots = True, 0
        return self._win(_JACKPOT, translatable("MULTI-BALL"))

    def _win(self, points: int, message: str = "", factor: int = 0) -> Award:
        self.score += points * self.multiplier
        return Award(points * self.multiplier, message, factor)

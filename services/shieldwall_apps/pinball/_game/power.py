"""The flippers' shared power, which makes blind pressing lose and timed pressing win."""

from shieldwall_server.api import TICK_RATE
from .._physics.machine import Machine

FULL = 8  # units; raising the flippers of one side costs one
_RECHARGE = 0.7 / TICK_RATE  # while all flippers are down
_HOLDING = 1.0 / TICK_RATE  # for each side that is up
_LEAST = 1.2  # for a flip: its cost, and enough to hold it for a whole stroke
_REFUND = 2  # for striking a ball: a mouse raises both sides at once


class Power:
    """Raises the flippers whose buttons are held, for as long as there is power."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.level = float(FULL)
        self._held: list[str] = []
        self._raised: list[str] = []
        self._unrewarded = False  # whether no ball was struck since the last flip

    def update(self, held: list[str], free: bool) -> list[tuple[str, bool]]:
        """Run one tick. Return each side that was just pressed, and whether its flippers rise.

        `held` are the sides whose buttons are down. With `free`, the power stays full.
        """
        if self._machine.take_strike() and self._unrewarded:
            self.level, self._unrewarded = self.level + _REFUND, False
        self._raised = [side for side in self._raised if side in held]
        self.level += -_HOLDING * len(self._raised) if self._raised else _RECHARGE
        self.level = FULL if free else min(max(self.level, 0), FULL)
        if not self.level:
            self._raised = []
        presses = []
        for side in (side for side in held if side not in self._held):
            if rises := self.level >= _LEAST:
                self.level, self._unrewarded = self.level - 1, True
                self._raised.append(side)
            presses.append((side, rises))
        self._held = held
        for flipper in self._machine.flippers:
            flipper.pressed = flipper.piece.side in self._raised
        return presses

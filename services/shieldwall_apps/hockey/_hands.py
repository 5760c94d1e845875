"""People's hands: mallets for lone fingers, the limits on shields, and who is playing."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from shieldwall_server.api import Entity, Shield, Touch, Vec2d, World, ticks
from ._pieces import Mallet
from ._rink import Rink

_MALLET_SPEED = 3000.0  # mm/s
_MOST_MALLETS = 10  # on one half; a further finger gets one when another lifts
_MOST_SOLID = 32  # hands and objects; further ones are hollow
_PARKED_HITS = 3  # after which a shield that has not moved is hollow, and a mallet is gone
_MOVED = 15.0  # mm; a finger that stays within this is parked
_ARRIVAL_TICKS = ticks(0.7)  # of play at the computer's end, after which it yields
_COMPUTER_END = 0.35  # of the rink's length
_ABSENCE_TICKS = ticks(10)


class Hands:
    """Follows the fingers, hands and objects on the rink."""

    def __init__(self, world: World, rink: Rink) -> None:
        self._world, self._rink = world, rink
        self._mallets: dict[Touch, Mallet] = {}
        self._rests: dict[Touch, tuple[Vec2d, int]] = {}  # where it stopped, and its hits there
        self._wear: dict[Shield, tuple[int, int]] = {}  # its stirs, and its hits since the last
        creases = [np.array(rink.crease(side)) for side in (0, 1)]
        self._regions = {
            closed: [*creases, *([] if closed is None else [np.array(rink.half(closed))])]
            for closed in (None, 0, 1)
        }
        self._closed: int | None = None
        self._seen = [-_ABSENCE_TICKS] * 2  # the tick at which someone last played on each half
        self._arriving = 0

    def is_playing(self, side: int) -> bool:
        return self._world.tick - self._seen[side] < _ABSENCE_TICKS

    def count_hit(self, shield: Shield) -> None:
        stirs, hits = self._wear[shield]
        self._wear[shield] = stirs, hits + 1

    def count_mallet_hit(self, mallet: Entity) -> None:
        for touch, own in self._mallets.items():
            if own is mallet:
                at, hits = self._rests[touch]
                self._rests[touch] = at, hits + 1

    def update(self, computer_side: int | None) -> None:
        self._move_mallets(computer_side)
        self._limit_shields(computer_side)
        self._notice_people(computer_side)

    def _move_mallets(self, computer_side: int | None) -> None:
        world, rink = self._world, self._rink
        known, self._rests = self._rests, {}
        for touch in world.touches:
            if touch.shield and touch.shield.is_finger:
                at = touch.position
                rest = known.get(touch)
                self._rests[touch] = rest if rest and math.dist(rest[0], at) <= _MOVED else (at, 0)
        fingers = {touch: None for touch, (_, hits) in self._rests.items() if hits < _PARKED_HITS}
        for touch, mallet in list(self._mallets.items()):
            if touch not in fingers or mallet.side == computer_side:
                world.remove(self._mallets.pop(touch))
        counts = Counter(mallet.side for mallet in self._mallets.values())
        for touch in (touch for touch in fingers if touch not in self._mallets):
            if all(counts[side] >= _MOST_MALLETS for side in (0, 1) if side != computer_side):
                break
            side = rink.side_at(touch.position)
            if side != computer_side and counts[side] < _MOST_MALLETS:
                counts[side] += 1
                at = rink.to_side(side, touch.position)
                self._mallets[touch] = world.add(Mallet(rink, side, world.theme.teams[side], at))
        for touch, mallet in self._mallets.items():
            mallet.move_towards(rink.to_side(mallet.side, touch.position), _MALLET_SPEED)

    def _limit_shields(self, computer_side: int | None) -> None:
        known, self._wear, solid = self._wear, {}, 0
        for shield in self._world.shields:
            if shield.is_finger:
                shield.solid = False
                continue
            stirs, hits = known.get(shield, (shield.stirs, 0))
            hits *= stirs == shield.stirs
            self._wear[shield] = shield.stirs, hits
            shield.solid = hits < _PARKED_HITS and solid < _MOST_SOLID
            solid += shield.solid
            if shield not in known or computer_side != self._closed:
                shield.hollow_regions = self._regions[computer_side]
        self._closed = computer_side

    def _notice_people(self, computer_side: int | None) -> None:
        """Note each half with a touch or a moving shield. A brief reach across does not count."""
        world, rink = self._world, self._rink
        busy: set[int] = set()
        for at in self._places():
            side = rink.side_at(at)
            if side != computer_side or rink.to_side(side, at).x < _COMPUTER_END * rink.length:
                busy.add(side)
            if len(busy) == 2:
                break
        for side in busy:
            if side != computer_side:
                self._seen[side] = world.tick
        arriving = computer_side in busy
        self._arriving = self._arriving + 1 if arriving else max(self._arriving - 1, 0)
        if computer_side is not None and self._arriving >= _ARRIVAL_TICKS:
            self._seen[computer_side], self._arriving = world.tick, 0

    def _places(self) -> Iterator[Vec2d]:
        """Yield where people play. A finger with a mallet plays at its own goal, wherever it is."""
        world = self._world
        for side in {mallet.side for mallet in self._mallets.values()}:
            yield self._rink.to_table(side, (0, 0))
        yield from (touch.position for touch in world.touches if touch not in self._mallets)
        yield from (shield.position for shield in world.shields if any(shield.velocity))

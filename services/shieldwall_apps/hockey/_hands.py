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
_NEW_MALLETS = 3  # in a tick; further fingers wait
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
        self._closed: dict[Shield, int | None] = {}  # each solid one's key in `_regions`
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
        self._remove_mallets(computer_side)
        self._add_mallets(computer_side)
        for touch, mallet in self._mallets.items():
            mallet.move_towards(self._rink.to_side(mallet.side, touch.position), _MALLET_SPEED)
        self._limit_shields(computer_side)
        self._notice_people(computer_side)

    def _remove_mallets(self, computer_side: int | None) -> None:
        self._rests = {
            touch: (at, hits) if math.dist(at, touch.position) <= _MOVED else (touch.position, 0)
            for touch, (at, hits) in self._rests.items()
            if touch.down
        }
        for touch, mallet in list(self._mallets.items()):
            if not self._may_have_mallet(touch) or mallet.side == computer_side:
                self._world.remove(self._mallets.pop(touch))

    def _add_mallets(self, computer_side: int | None) -> None:
        world, rink, most = self._world, self._rink, len(self._mallets) + _NEW_MALLETS
        counts = Counter(mallet.side for mallet in self._mallets.values())
        room = [0 if side == computer_side else _MOST_MALLETS - counts[side] for side in (0, 1)]
        for touch in world.touches:
            if not any(room) or len(self._mallets) == most:
                break
            if touch in self._mallets or not self._may_have_mallet(touch):
                continue
            if room[side := rink.side_at(touch.position)]:
                room[side] -= 1
                at = rink.to_side(side, touch.position)
                self._mallets[touch] = world.add(Mallet(rink, side, world.theme.teams[side], at))
                self._rests.setdefault(touch, (touch.position, 0))

    def _may_have_mallet(self, touch: Touch) -> bool:
        is_parked = touch in self._rests and self._rests[touch][1] >= _PARKED_HITS
        return bool(touch.down and touch.shield and touch.shield.is_finger) and not is_parked

    def _limit_shields(self, computer_side: int | None) -> None:
        known, self._wear = self._wear, {}
        closed, self._closed = self._closed, {}
        for shield in self._world.shields:
            if shield.is_finger:
                shield.solid = False
                continue
            stirs = shield.stirs
            stirs_before, hits = known.get(shield, (stirs, 0))
            hits *= stirs == stirs_before
            self._wear[shield] = stirs, hits
            shield.solid = hits < _PARKED_HITS and len(self._closed) < _MOST_SOLID
            if shield.solid:
                self._closed[shield] = computer_side
                if shield not in closed or closed[shield] != computer_side:
                    shield.hollow_regions = self._regions[computer_side]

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

"""Which shields count: none over a base or at a muzzle, and none that is parked for ever."""

from dataclasses import dataclass

from shieldwall_server.api import Colour, Shield, World, mixed, ticks

from . import _art as art
from ._pieces import Team, zoom

_MUZZLE = 68.0  # from a cannon's centre
_LINGER = ticks(0.3)  # a shield stays hollow this long, so it neither flickers nor blocks its shot
_FLASH_GAP = ticks(0.08)
_INSPECTION = 3  # ticks
_FRESH: Colour = (150, 255, 235)
_WORN: Colour = (255, 140, 50)


@dataclass
class _Conduct:
    stirs: int
    hits: int = 0  # since it was last moved
    hollow_until: int = 0
    next_flash: int = 0


class FairPlay:
    def __init__(self, world: World, teams: tuple[Team, Team], shield_hits: int) -> None:
        self._world, self._teams, self._shield_hits = world, teams, shield_hits
        self._conduct: dict[Shield, _Conduct] = {}
        self._muzzle, self._base_depth = _MUZZLE * zoom(world), art.BASE_DEPTH / 2 * zoom(world)
        self._cannons = [cannon.position for team in teams for cannon in team.cannons]
        self._bases = {base: base.ends for team in teams for base in team.bases}

    def count_hit(self, shield: Shield) -> bool:
        """True if it is worth a flash: a shield under a hail would otherwise only glare."""
        conduct, tick = self._conduct[shield], self._world.tick
        conduct.hits += 1
        if flashes := tick >= conduct.next_flash:
            conduct.next_flash = tick + _FLASH_GAP
        return flashes

    def update(self) -> None:
        world = self._world
        cannons = [cannon for team in self._teams for cannon in team.cannons]
        firing = [cannon.touch.shield for cannon in cannons if cannon.touch]
        known = self._conduct
        self._conduct = {s: known.get(s) or _Conduct(s.stirs) for s in world.shields}
        for shield, conduct in self._conduct.items():
            if conduct.stirs != shield.stirs:
                conduct.stirs, conduct.hits = shield.stirs, 0
            # Where a shield lies is looked at when it appears, and then each in its turn.
            due = shield not in known or (world.tick + shield.id) % _INSPECTION == 0
            if shield in firing or (due and self._is_out_of_bounds(shield)):
                conduct.hollow_until = world.tick + _LINGER
            wear = min(conduct.hits / self._shield_hits, 1.0)
            shield.solid = wear < 1 and world.tick >= conduct.hollow_until
            shield.colour = mixed(_FRESH, _WORN, wear)

    def _is_out_of_bounds(self, shield: Shield) -> bool:
        return any(shield.is_near(at, at, self._muzzle) for at in self._cannons) or any(
            base.hits_left and shield.is_near(*ends, self._base_depth)
            for base, ends in self._bases.items()
        )

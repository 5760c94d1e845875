"""Which shields count: none over a base or at a muzzle, and none that is parked for ever."""

from dataclasses import dataclass

from shieldwall_apps.defense import _art as art
from shieldwall_apps.defense._pieces import Team, zoom
from shieldwall_apps.defense._rules import ticks
from shieldwall_server.api import Colour, Shield, World

_MUZZLE = 68.0  # from a cannon's centre
_LINGER = ticks(0.3)  # a shield stays hollow this long, so it neither flickers nor blocks its shot
_FRESH: Colour = (150, 255, 235)
_WORN: Colour = (255, 140, 50)


@dataclass
class _Conduct:
    stirs: int
    hits: int = 0  # since it was last moved
    hollow_until: int = 0


class FairPlay:
    def __init__(self, world: World, teams: tuple[Team, Team], shield_hits: int) -> None:
        self._world, self._teams, self._shield_hits = world, teams, shield_hits
        self._conduct: dict[Shield, _Conduct] = {}

    def count_hit(self, shield: Shield) -> None:
        self._conduct[shield].hits += 1

    def update(self) -> None:
        world, k = self._world, zoom(self._world)
        cannons = [cannon for team in self._teams for cannon in team.cannons]
        firing = [cannon.touch.shield for cannon in cannons if cannon.touch]
        zones = [(cannon.position, cannon.position, _MUZZLE * k) for cannon in cannons]
        zones += [(*b.ends, art.BASE_DEPTH / 2 * k) for team in self._teams for b in team.standing]
        self._conduct = {s: self._conduct.get(s) or _Conduct(s.stirs) for s in world.shields}
        for shield, conduct in self._conduct.items():
            if conduct.stirs != shield.stirs:
                conduct.stirs, conduct.hits = shield.stirs, 0
            if shield in firing or any(shield.is_near(*zone) for zone in zones):
                conduct.hollow_until = world.tick + _LINGER
            wear = min(conduct.hits / self._shield_hits, 1.0)
            shield.solid = wear < 1 and world.tick >= conduct.hollow_until
            shield.colour = art.mixed(_FRESH, _WORN, wear)

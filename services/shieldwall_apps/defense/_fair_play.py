"""The rules that limit shields."""

import math
from dataclasses import dataclass

from shieldwall_server.api import Colour, Point, Shield, World, arc, box, mixed, ticks
from . import _art as art
from ._pieces import Base, Team

_MUZZLE = 68.0  # from a cannon's centre
_HOLLOW_TICKS = ticks(0.5)  # after a shot, so that the hand that fired does not block it
_FLASH_GAP = ticks(0.08)
_CHECK_TICKS = 3  # between two searches for the shields near each zone, unless one comes or goes
_MARGIN = 25.0  # mm; a shield is given the zones that are this near
_MAX_ZONES = 16  # the most that a shield accepts
_WORN: Colour = (255, 140, 50)


@dataclass
class _ShieldState:
    """What is remembered about a shield between ticks."""

    stirs: int
    hits: int = 0  # since it was last moved
    wear: float = 0.0  # 0 to 1, as its colour shows
    hollow_until: int = 0
    next_flash: int = 0
    zones: tuple["_Zone", ...] = ()


@dataclass(eq=False)
class _Zone:
    """A region in which shields are hollow. It lies within `reach` of a segment."""

    outline: list[Point]
    start: Point
    end: Point
    reach: float
    base: Base | None = None


class FairPlay:
    """Makes shields hollow over bases and muzzles, while they fire, and when they are worn out."""

    def __init__(self, world: World, teams: tuple[Team, Team], shield_hits: int) -> None:
        self._world, self._shield_hits = world, shield_hits
        self._cannons = [(cannon, cannon.position) for team in teams for cannon in team.cannons]
        self._states: dict[Shield, _ShieldState] = {}
        muzzle, depth = _MUZZLE * world.scale, art.BASE_DEPTH * world.scale
        self._muzzle = muzzle
        self._zones: list[_Zone] = []
        for team in teams:
            for at in (cannon.position for cannon in team.cannons):
                self._zones.append(_Zone(list(arc(muzzle, 0, math.tau, at))[:-1], at, at, muzzle))
            for base in team.bases:
                outline = list(box(base.length, depth, base.position))
                self._zones.append(_Zone(outline, *base.ends, depth / 2, base))

    def forget_wear(self) -> None:
        for state in self._states.values():
            state.hits = 0

    def count_hit(self, shield: Shield) -> bool:
        """Count a hit, and return whether to show a flash. Flashes are rate-limited."""
        state, tick = self._states[shield], self._world.tick
        state.hits += 1
        if flashes := tick >= state.next_flash:
            state.next_flash = tick + _FLASH_GAP
        return flashes

    def update(self) -> None:
        world, known = self._world, self._states
        self._states = {s: known.get(s) or _ShieldState(s.stirs) for s in world.shields}
        if world.tick % _CHECK_TICKS == 0 or self._states.keys() != known.keys():
            self._give_zones()
        for cannon, at in self._cannons:
            if cannon.touch:
                for shield in (cannon.touch.shield, *world.shields_near(at, at, self._muzzle)):
                    if shield in self._states:
                        self._states[shield].hollow_until = world.tick + _HOLLOW_TICKS
        for shield, state in self._states.items():
            if state.stirs != (stirs := shield.stirs):
                state.stirs, state.hits = stirs, 0
            wear = min(state.hits / self._shield_hits, 1.0)
            shield.solid = wear < 1 and world.tick >= state.hollow_until
            if wear != state.wear:
                state.wear, shield.colour = wear, mixed(world.theme.accent, _WORN, wear)

    def _give_zones(self) -> None:
        near: dict[Shield, tuple[_Zone, ...]] = {}
        for zone in self._zones:
            if not zone.base or zone.base.hits_left:
                for shield in self._world.shields_near(zone.start, zone.end, zone.reach + _MARGIN):
                    near[shield] = (*near.get(shield, ()), zone)[:_MAX_ZONES]
        for shield, state in self._states.items():
            if (zones := near.get(shield, ())) != state.zones:
                state.zones, shield.hollow_regions = zones, [zone.outline for zone in zones]

"""The rules that limit shields."""

from dataclasses import dataclass

from shieldwall_server.api import Colour, Shield, World, mixed, ticks
from . import _art as art
from ._pieces import Team

_MUZZLE = 68.0  # from a cannon's centre
_HOLLOW_TICKS = ticks(0.3)  # a delay, so that a shield does not flicker or block its shot
_FLASH_GAP = ticks(0.08)
_CHECK_TICKS = 3  # ticks
_WORN: Colour = (255, 140, 50)


@dataclass
class _ShieldState:
    """What is remembered about a shield between ticks."""

    stirs: int
    hits: int = 0  # since it was last moved
    hollow_until: int = 0
    next_flash: int = 0


class FairPlay:
    """Makes a shield hollow if it is over a base, at a muzzle, or hit too often without moving."""

    def __init__(self, world: World, teams: tuple[Team, Team], shield_hits: int) -> None:
        self._world, self._teams, self._shield_hits = world, teams, shield_hits
        self._states: dict[Shield, _ShieldState] = {}
        self._muzzle, self._base_depth = _MUZZLE * world.scale, art.BASE_DEPTH / 2 * world.scale
        self._cannons = [cannon.position for team in teams for cannon in team.cannons]
        self._bases = {base: base.ends for team in teams for base in team.bases}

    def count_hit(self, shield: Shield) -> bool:
        """Count a hit, and return whether to show a flash. Flashes are rate-limited."""
        state, tick = self._states[shield], self._world.tick
        state.hits += 1
        if flashes := tick >= state.next_flash:
            state.next_flash = tick + _FLASH_GAP
        return flashes

    def update(self) -> None:
        world = self._world
        cannons = [cannon for team in self._teams for cannon in team.cannons]
        firing = [cannon.touch.shield for cannon in cannons if cannon.touch]
        known = self._states
        self._states = {s: known.get(s) or _ShieldState(s.stirs) for s in world.shields}
        for shield, state in self._states.items():
            if state.stirs != shield.stirs:
                state.stirs, state.hits = shield.stirs, 0
            # A shield's position is checked when it appears, and then every few ticks.
            due = shield not in known or (world.tick + shield.id) % _CHECK_TICKS == 0
            if shield in firing or (due and self._is_out_of_bounds(shield)):
                state.hollow_until = world.tick + _HOLLOW_TICKS
            wear = min(state.hits / self._shield_hits, 1.0)
            shield.solid = wear < 1 and world.tick >= state.hollow_until
            shield.colour = mixed(world.theme.accent, _WORN, wear)

    def _is_out_of_bounds(self, shield: Shield) -> bool:
        return any(shield.is_near(at, at, self._muzzle) for at in self._cannons) or any(
            base.hits_left and shield.is_near(*ends, self._base_depth)
            for base, ends in self._bases.items()
        )

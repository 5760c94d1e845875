"""Sends resting structures to the statics solver, and applies its results when they arrive."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from shieldwall_server.api import TICK_RATE, Answer, World
from ._brick import Brick, Link
from ._contacts import Graph
from ._rules import MASS
from ._statics import GROUND, Body, Patch, solve_all

_REST_TICKS = 4
_PAUSE_TICKS = 3  # between two requests
_STALE_MM = 0.4  # a result is out of date for a brick that has since moved this far
_STALE_SPEED = 20.0  # mm/s
_Key = tuple[int, ...]


class Support(NamedTuple):
    """A contact that carries load."""

    brick: Brick
    link: Link
    along: float  # where the load passes, from 0 at the link's start to 1 at its end
    grip: float  # the share of its friction that is unused


@dataclass
class _Case:
    """A structure as it was when it was sent to the solver."""

    key: _Key
    bricks: list[Brick]
    states: list[tuple[complex, complex, int]]
    links: list[tuple[Brick, Link]]

    @classmethod
    def of(cls, key: _Key, bricks: list[Brick], graph: Graph) -> "_Case":
        ids = {brick: brick.id for brick in bricks}
        links = [
            (brick, link)
            for brick in bricks
            for link in (*graph.links[brick], *brick.shield_links)
            if link.other is None or ids.get(link.other, brick.id) < brick.id
        ]
        return cls(key, bricks, [(b.at, b.turn, b.woken) for b in bricks], links)

    def problem(self) -> tuple[list[Body], list[Patch]]:
        index: dict[Brick | None, int] = {brick: n for n, brick in enumerate(self.bricks)}
        index[None] = GROUND
        bodies = [(b.at.real, b.at.imag, b.mass / MASS, abs(b.half) / 3**0.5) for b in self.bricks]
        return bodies, [
            (index[brick], index[other], n.real, n.imag, a.real, a.imag, b.real, b.imag)
            for brick, (other, n, a, b) in self.links
        ]


class StabilityChecker:
    """Has one request to the solver open at a time. Meanwhile pymunk simulates the loose bricks."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.standing: dict[_Key, list[Support]] = {}  # the supports of each solved structure
        self.revision = 0  # of `standing`
        self.busy = False
        self._not_before = 0
        self._solved: _Key = ()  # the resting bricks when there was last nothing to solve
        self._unsupported: list[Brick] = []

    def warm_up(self) -> None:
        """Have the worker load the solver, which takes seconds, before the first brick needs it."""
        problem = [(0.0, -1.0, 1.0, 1.0)], [(0, GROUND, 0.0, -1.0, -1.0, 0.0, 1.0, 0.0)]
        self._world.outside.compute(solve_all, [problem], lambda _: None)

    def check(self, graph: Graph) -> bool:
        """Send the changed structures to the solver. Return True if all results are up to date."""
        if self.busy or self._world.tick < self._not_before:
            return False
        free = [brick for brick in graph.boxes if brick and brick.carrier is None]
        resting = [brick for brick in free if brick.still or brick.rested >= _REST_TICKS]
        if (key := _key(resting)) == self._solved:
            return True
        self._not_before = self._world.tick + _PAUSE_TICKS
        structures = {_key(bricks): bricks for bricks in graph.structures(resting)}
        changed = [key for key in structures if key not in self.standing]
        cases = [_Case.of(key, structures[key], graph) for key in changed]
        if cases:
            self.busy, self._solved = True, (0,)
            problems = [case.problem() for case in cases]
            on_result = partial(self._on_result, cases, structures)
            self._world.outside.compute(solve_all, problems, on_result)
            return False
        self._solved = key
        self._forget_all_but(structures)
        return True

    def collect_unsupported(self) -> list[Brick]:
        """Return and forget the bricks that must fall from structures that have since changed."""
        bricks, self._unsupported = self._unsupported, []
        return bricks

    def _forget_all_but(self, structures: dict[_Key, list[Brick]]) -> None:
        self.standing = {key: self.standing[key] for key in structures if key in self.standing}
        self.revision += 1

    def _on_result(
        self, cases: list[_Case], structures: dict[_Key, list[Brick]], answer: Answer
    ) -> None:
        self.busy = False
        if answer.error:
            self._not_before = self._world.tick + TICK_RATE
            return
        self._forget_all_but(structures)
        for case, (falls, loads) in zip(cases, answer.value, strict=True):
            falling = dict.fromkeys(case.bricks[index] for index in falls)
            states = zip(case.bricks, case.states, strict=True)
            stable = [(brick, state) for brick, state in states if brick not in falling]
            if not all(_is_unchanged(brick, *state) for brick, state in stable):
                self._unsupported += falling
                continue
            for brick in falling:
                if brick.alive and brick.still:
                    brick.wake()
            for brick, (at, turn, _) in stable:
                if brick.loose:
                    brick.freeze(at, turn)
            self.standing[case.key] = [
                Support(case.links[n][0], case.links[n][1], along, grip) for n, along, grip in loads
            ]


def _key(bricks: list[Brick]) -> _Key:
    return tuple(n for brick in bricks for n in (brick.id, brick.moves, len(brick.shield_links)))


def _is_unchanged(brick: Brick, at: complex, turn: complex, woken: int) -> bool:
    if not brick.alive or brick.carrier or brick.woken != woken:
        return False
    if brick.loose:
        brick.read()
    speed = abs(brick.velocity) + abs(brick.spin * brick.half)
    return brick.distance_from(at, turn) < _STALE_MM and speed < _STALE_SPEED

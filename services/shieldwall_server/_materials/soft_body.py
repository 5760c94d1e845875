"""A soft body: a ring of beads, each held by a spring at its place around a core."""

import cmath
import math

import numpy as np
import pymunk

from shieldwall._geometry.motion import Ring, pair, to_complex, to_points
from shieldwall._geometry.silhouettes import disc
from shieldwall._protocol.looks import Colour, Look, Point, Polygon
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._physics.bodies import Numbers
from shieldwall_server._physics.chipmunk import handle_of
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.engine import Engine, Material

_BEADS = 16
_BEAD = 0.22  # a bead's radius, as a share of the whole's
_STIFFNESS = 420.0  # 1/s²
_DAMPING = 5.0  # 1/s
_PRESSURE = 1500.0  # 1/s²: keeps the area, so that it bulges when squeezed
_GROUPS = 2**30  # a soft body's shapes are in the filter group of this plus its id
_NEXT, _PREVIOUS = np.roll(np.arange(_BEADS), -1), np.roll(np.arange(_BEADS), 1)


def _cut_corners(points: Numbers) -> Numbers:
    """Return a closed line after one step of Chaikin's corner cutting. Each row is a point."""
    ahead = np.roll(points, -1, axis=0)
    return np.hstack([points * 3 + ahead, points + ahead * 3]).reshape(2 * len(points), -1) / 4


_SMOOTHING = _cut_corners(_cut_corners(np.eye(_BEADS)))  # the beads' weights in each skin point


class _Bead(Entity):
    kind = "bead"
    pushable = True
    table_friction = 0.12
    body: pymunk.Body

    def __init__(self, radius: float, mass: float) -> None:
        super().__init__()
        body = pymunk.Body(mass, math.inf)
        shape = pymunk.Circle(body, radius)
        shape.friction, shape.elasticity = 0.8, 0.3
        self.attach(body, shape)


class SoftBody(Entity):
    """A round jelly, which squashes and recovers."""

    kind = "soft"
    live = draggable = True
    table_friction = 0.12
    body: pymunk.Body
    _internals: "_Springs"

    def __init__(
        self, at: Point, radius: float, colour: Colour, *, mass: float = 2.0, layer: int = 0
    ) -> None:
        super().__init__(None, at, layer=layer)
        self.radius, self.tint = radius, colour
        body = pymunk.Body(mass / 2, mass / 2 * radius**2 * 0.6)
        top, core = pymunk.Circle(body, radius * 0.9), pymunk.Circle(body, radius * 0.3)
        top.sensor = True
        self.attach(body, top, core)
        self._internals = _Springs(self, mass)

    @property
    def outline(self) -> np.ndarray:
        """The points of its skin, in table coordinates."""
        return to_points(self._internals.skin * cmath.rect(1, self.angle) + complex(*self.position))


class _Springs(Material):
    """Holds the beads around the core with springs and pressure, and draws the skin."""

    def __init__(self, core: SoftBody, mass: float) -> None:
        self._core, radius = core, core.radius
        self._rest: Ring = disc(radius * (1 - _BEAD), _BEADS).outline
        self._rest_area = float(2 * _BEADS * abs(self._rest[0]) ** 2 * math.sin(math.tau / _BEADS))
        self._beads = [_Bead(radius * _BEAD, mass / 2 / _BEADS) for _ in range(_BEADS)]
        self._joints: list[pymunk.Constraint] = []
        self.skin: Ring = np.empty(0, complex)

    def added(self, engine: Engine) -> None:
        places = self._rest * cmath.rect(1, self._core.angle) + complex(*self._core.position)
        reach, gap = abs(self._rest[0]), abs(self._rest[1] - self._rest[0])
        self._joints = []
        for index, bead in enumerate(self._beads):
            bead.position = pair(places[index])
            last, middle = self._beads[index - 1].body, pair(self._rest[index] * 0.85)
            self._joints += [
                pymunk.SlideJoint(last, bead.body, (0, 0), (0, 0), gap * 0.6, gap * 1.3),
                pymunk.SlideJoint(self._core.body, bead.body, middle, (0, 0), 0, reach * 0.65),
            ]
            engine.add(bead)
        for part in (self._core, *self._beads):
            for shape in part.shapes:
                shape.filter = pymunk.ShapeFilter(group=_GROUPS + self._core.id)
        engine.physics.space.add(*self._joints)
        self.after_physics(engine)

    def removing(self, engine: Engine) -> None:
        engine.physics.space.remove(*self._joints)
        for bead in self._beads:
            engine.remove(bead)

    def before_physics(self, engine: Engine) -> None:
        pieces = engine.manipulator.pieces
        shapes = [handle_of(part.shapes[0]) for part in (self._core, *self._beads)]
        if shapes[0] not in pieces.by_shape:  # the app has turned off dragging and table friction
            return
        rows = np.array([pieces.by_shape[shape].row for shape in shapes])
        places, velocities, spins = pieces.places[rows], pieces.velocities[rows], pieces.spins[rows]
        arms, rest = places[1:] - places[0], self._rest * pieces.turns[rows[0]]
        if np.abs(arms - rest).max() < self._core.radius / 100 and not velocities.any():
            return
        chords = arms[_NEXT] - arms[_PREVIOUS]
        fullness = (arms.conj() * chords).imag.sum() / self._rest_area  # both are 4 × an area
        outward = -1j * chords / (np.abs(chords) + 1e-9)
        sliding = velocities[1:] - velocities[0] - 1j * spins[0] * arms
        kicks = (
            (rest - arms) * _STIFFNESS
            + outward * np.clip(1 - fullness, -0.5, 0.5) * self._core.radius * _PRESSURE / 2
            - sliding * _DAMPING
        ) / TICK_RATE
        velocities[1:] += kicks
        velocities[0] -= kicks.mean()  # the core weighs as much as all the beads
        spins[0] -= (arms.conj() * kicks).imag.mean() / pieces.gyrations[rows[0]] ** 2
        pieces.set_motion(rows, velocities, spins)

    def after_physics(self, engine: Engine) -> None:
        beads = to_complex([bead.position for bead in self._beads])
        ring = (beads - complex(*self._core.position)) * cmath.rect(1, -self._core.angle)
        chords = ring[_NEXT] - ring[_PREVIOUS]
        skin = ring - 1j * chords / (np.abs(chords) + 1e-9) * self._core.radius * _BEAD * 1.1
        skin = (_SMOOTHING * skin).sum(axis=1)
        if len(self.skin) and np.abs(skin - self.skin).max() < 0.05:
            return
        self.skin, middle = skin, skin.mean()
        self._core.look = Look(
            Polygon(to_points(skin), colour=(190, 190, 190), glow=9),
            Polygon(to_points(middle + (skin[::2] - middle) * 0.88)),
        )

"""Full physics, with friction and spin, in which hands and objects sweep drawings aside.

Only what something may be about to touch has a body, so resting ink costs nothing. A group is one
body. When a body comes to rest, its pose passes into the strands of its drawings.
"""

import cmath
import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise

import pymunk

from shieldwall_server.api import TICK_RATE, Entity, Shield

from .._model import boxes as _boxes
from .._model import run_length as _runs
from .._model.boxes import Box
from .._model.canvas import Canvas
from .._model.drawing import Drawing
from .._model.history import Step
from .._model.ink import Pose
from .._model.points import to_points
from .depenetration import Settling

_TOP_SPEED = 1200.0  # mm/s; with the substeps, less than a thin line's thickness at a time
_SUBSTEPS = 6
_PULL = 30_000.0  # mm/s², of a finger on what it holds
_AHEAD = 3 / TICK_RATE  # seconds for which bodies are made ahead of what moves
_MARGIN = 8.0  # mm
_MOST_SHAPES = 1500  # in all
_WORK = 120  # shapes made or put to rest in a tick, after which no further body is begun
_BODY = 12  # shapes that cost as much as a body does
_CLEARANCE = _runs.MARGIN + 0.5
_REST_TICKS = 10


def _shapes(drawing: Drawing, body: pymunk.Body, at: complex) -> list[pymunk.Shape]:
    """Wider than its contour, so that what rests against it does not count as an overlap."""
    widest = max(strand.width for strand in drawing.strands)
    if (blot := drawing.blot) is not None:
        return [pymunk.Poly(body, to_points(blot + at).tolist(), radius=widest / 2 + _CLEARANCE)]
    return [
        pymunk.Segment(body, tuple(a), tuple(b), max(strand.width / 2 + _CLEARANCE, 2.0))
        for strand in drawing.strands
        for a, b in pairwise(to_points(strand.coarse + at).tolist())
    ]


def _shape_count(drawing: Drawing) -> int:
    if drawing.blot is not None:
        return 1
    return sum(len(strand.coarse) - 1 for strand in drawing.strands)


class Hull(Entity):
    """The body of a drawing, a group or a selection."""

    kind = "hull"
    body: pymunk.Body
    pushable = True
    table_friction = 0.16

    def __init__(self, drawings: Sequence[Drawing], step: Step | None) -> None:
        self.drawings, self.step = list(drawings), step
        self.box = _boxes.union(drawing.box for drawing in drawings)
        self.centre = _boxes.centre_of(self.box)
        self.made_of = self.present_parts()
        self.joint: pymunk.PivotJoint | None = None
        self.moved = False
        self.still = self.unneeded = 0  # ticks
        self.last = self.centre, 0.0
        super().__init__(at=(self.centre.real, self.centre.imag))
        # Weights that differ less than lengths do keep light ink from being crushed into heavy.
        mass = math.sqrt(sum(drawing.length for drawing in drawings) + 10)
        self.radius = abs(complex(self.box[2], self.box[3]) - self.centre)
        body = pymunk.Body(mass, mass * (self.radius**2 / 2 + 10))
        shapes = [shape for d in drawings for shape in _shapes(d, body, d.at - self.centre)]
        for shape in shapes:
            shape.friction, shape.elasticity = 0.6, 0.35
        self.attach(body, *shapes)

    @property
    def weight(self) -> int:
        """What it costs to make and to keep, in shapes."""
        return len(self.shapes) + _BODY

    @property
    def is_spent(self) -> bool:
        needless = min(self.still, self.unneeded) >= _REST_TICKS
        return needless or (self.moved and self.still >= TICK_RATE)

    def present_parts(self) -> list[object]:
        return [(d.alive, d.at, d.group, d.strands) for d in self.drawings]

    def reach(self, margin: float = 0.0) -> Box:
        if not self.moved:
            return _boxes.grown(self.box, margin)
        return _boxes.around(self.last[0], margin=self.radius + margin)


class Tumbling:
    def __init__(self, canvas: Canvas, settling: Settling) -> None:
        self.on = False
        self._canvas, self._settling, self._world = canvas, settling, canvas.world
        self._hulls: dict[Hull, None] = {}
        self._hull_of: dict[Drawing, Hull] = {}
        self._sweeps: dict[Shield, Step] = {}
        self._shapes = self._work = 0
        self._world.add_walls(bounce=0.8, friction=0.4)
        self._world.top_speed = _TOP_SPEED
        self._world.space.use_spatial_hash(20, 6000)  # a tree is slow on chains of short segments

    def switch(self, on: bool) -> None:
        self.on = on
        self.halt(None)

    def halt(self, box: Box | None) -> None:
        """What is in hand goes on."""
        for hull in [hull for hull in self._hulls if not hull.joint]:
            if box is None or _boxes.meets(box, _boxes.union([hull.box, hull.reach()])):
                self._rest(hull)

    def release(self, drawings: Sequence[Drawing]) -> None:
        for drawing in drawings:
            if hull := self._hull_of.get(drawing):
                self._rest(hull)

    def seize(self, drawings: Sequence[Drawing], at: complex, step: Step) -> Hull | None:
        """None if they are too much ink, or too large, to be a body."""
        if not (hull := self._wake(drawings, step, _MOST_SHAPES + self._shapes)):
            return None
        local, space = at - hull.centre, self._world.space
        hull.joint = pymunk.PivotJoint(
            space.static_body, hull.body, (at.real, at.imag), (local.real, local.imag)
        )
        hull.joint.max_force, hull.joint.max_bias = hull.body.mass * _PULL, _TOP_SPEED
        hull.joint.error_bias = 0.6**TICK_RATE
        hull.pushable = False
        space.add(hull.joint)
        return hull

    def pull(self, hull: Hull, to: complex) -> None:
        assert hull.joint
        hull.joint.anchor_a = to.real, to.imag

    def throw(self, hull: Hull, flies: bool) -> None:
        self._world.space.remove(*filter(None, [hull.joint]))
        hull.joint, hull.pushable = None, True
        if not flies:
            hull.body.velocity, hull.body.angular_velocity = (0, 0), 0

    def tick(self, begin: Callable[[Shield], Step]) -> None:
        """`begin` gives a new step of the seat that a shield's sweep belongs to."""
        self._work = _WORK // 2
        stirs = [stir for hull in list(self._hulls) if (stir := self._follow(hull))]
        self._work = 0
        before, self._sweeps = self._sweeps, {}
        for shield in self._world.shields if self.on else ():
            if shield.solid:
                step = before.get(shield)
                if step is None or not step.is_latest:
                    step = begin(shield)
                self._sweeps[shield] = step
                (left, top), (right, bottom) = shield.outline.min(0), shield.outline.max(0)
                margin = 3 * _MARGIN + shield.velocity.length * _AHEAD
                stirs.insert(0, (_boxes.grown((left, top, right, bottom), margin), step))
        self._stir(deque(stirs))
        self._world.substeps = _SUBSTEPS if self._hulls else 1

    def _follow(self, hull: Hull) -> tuple[Box, Step | None] | None:
        """Show where it has got to. Returns where it may go next, if it moves."""
        afloat = any(self._canvas.afloat[drawing.slot] for drawing in hull.drawings)
        if not hull.joint and (afloat or hull.made_of != hull.present_parts()):
            self._rest(hull)
            return None
        at, angle = complex(*hull.body.position), hull.body.angle
        travel = abs(at - hull.last[0]) + abs(angle - hull.last[1]) * hull.radius
        hull.still = hull.still + 1 if travel < 0.1 else 0
        hull.unneeded += 1
        if not hull.still:
            hull.moved, hull.last = True, (at, angle)
            if hull.step:
                hull.step.handle(hull.drawings)
            pose = Pose(shift=-hull.centre).then(Pose(cmath.rect(1, angle), at))
            for drawing in hull.drawings:
                self._canvas.pose(drawing, pose)
        if hull.joint:
            travel = max(travel, _TOP_SPEED / TICK_RATE / 2)
        elif self._work < _WORK and hull.is_spent:
            self._work += hull.weight
            self._rest(hull)
        if hull.joint or not hull.still:
            return hull.reach(_MARGIN + travel * TICK_RATE * _AHEAD), hull.step
        return None

    def _stir(self, stirs: deque[tuple[Box, Step | None]]) -> None:
        """Give bodies to what lies in these areas, nearest first, and to what lies against that."""
        canvas = self._canvas
        while stirs:
            box, step = stirs.popleft()
            centre, asleep = _boxes.centre_of(box), []
            for drawing in canvas.near(box):
                if hull := self._hull_of.get(drawing):
                    hull.unneeded = 0
                    if not (hull.moved or hull.joint):
                        hull.step = step
                elif not (drawing.holder or canvas.afloat[drawing.slot]):
                    asleep.append(drawing)
            for drawing in sorted(asleep, key=lambda drawing: abs(drawing.at - centre)):
                if self._work >= _WORK or self._shapes >= _MOST_SHAPES:
                    break
                members = canvas.with_groups([drawing])
                if any(member in self._hull_of or member.holder for member in members):
                    continue
                if (hull := self._wake(members, step, _MOST_SHAPES)) and len(self._hulls) < 24:
                    stirs.append((hull.reach(_MARGIN), step))

    def _wake(self, drawings: Sequence[Drawing], step: Step | None, most: int) -> Hull | None:
        box, (width, height) = _boxes.union(d.box for d in drawings), self._world.size
        strands = sum(len(drawing.strands) for drawing in drawings)
        if strands > most or box[2] - box[0] > width - 6 or box[3] - box[1] > height - 6:
            return None
        if self._shapes + sum(map(_shape_count, drawings)) > most:
            return None
        hull = self._world.add(Hull(drawings, step))
        self._hulls[hull] = None
        self._hull_of |= dict.fromkeys(drawings, hull)
        self._shapes += hull.weight
        self._work += hull.weight
        return hull

    def _rest(self, hull: Hull) -> None:
        self.throw(hull, False)
        self._world.remove(hull)
        self._shapes -= hull.weight
        del self._hulls[hull]
        for drawing in hull.drawings:
            del self._hull_of[drawing]
        moved = [drawing for drawing in hull.drawings if drawing.alive and drawing.pose]
        for drawing in moved:
            self._canvas.fix(drawing)
        if moved and not moved[0].holder:
            self._settling.drop(moved, hull.step)

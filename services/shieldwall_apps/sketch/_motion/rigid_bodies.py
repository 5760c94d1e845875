"""Full physics, with friction and spin, in which hands and objects sweep drawings aside.

Only a drawing that may soon be touched has a body, so resting ink costs nothing. A group is one
body. When a body comes to rest, its pose is applied to the strands of its drawings.
"""

import cmath
import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise

import pymunk

from shieldwall_server.api import TICK_RATE, Entity, Shield
from .._model import aabb, run_length
from .._model.aabb import Box
from .._model.canvas import Canvas
from .._model.drawing import Drawing, bounds
from .._model.history import UndoStep
from .._model.ink import Pose, Strand
from .._model.pacing import paced, spend
from .._model.page import CLEARANCE, Cover
from .._model.points import to_points
from .depenetration import Depenetration

_TOP_SPEED = 1200.0  # mm/s; less than a thin line's thickness in each substep
_SUBSTEPS = 6
_CROWD = 4  # more hands and objects than this, sweeping at once
_SWEEP_COST = 300.0  # microseconds in a tick, for each of them
_PULL = 30_000.0  # mm/s²; the most that a finger accelerates what it holds
_LOOKAHEAD = 3 / TICK_RATE  # seconds of motion for which bodies are created in advance
_MARGIN = 8.0  # mm
_MAX_SHAPES = 1500  # in all
_BUDGET = 120  # shapes created or removed in a tick, after which no more bodies are created
_BODY_COST = 12  # the cost of a body, in shapes
_SHAPE_COST = 15.0  # microseconds, to create a shape or to add it to the world
_CLEARANCE = run_length.MARGIN + 0.5
_REST_TICKS = 10
_ROLLING_FRICTION = 0.006  # against the table, while that is tilted
Area = tuple[Box, UndoStep | None]  # where bodies are needed, and the step that records their moves
Ball = tuple[complex, float]  # the centre and the radius of a circle that stands for drawings


def segments(strand: Strand, body: pymunk.Body, at: complex) -> list[pymunk.Shape]:
    """Return a chain of collision shapes along a strand, which is moved by `at`."""
    radius, ends = max(strand.width / 2 + _CLEARANCE, 2.0), to_points(strand.coarse + at).tolist()
    pairs = paced(pairwise(ends), _SHAPE_COST)
    return [_rough(pymunk.Segment(body, tuple(a), tuple(b), radius)) for a, b in pairs]


def _rough(shape: pymunk.Shape) -> pymunk.Shape:
    shape.friction, shape.elasticity = 0.6, 0.35
    return shape


def _shapes(drawing: Drawing, body: pymunk.Body, at: complex) -> list[pymunk.Shape]:
    """Return collision shapes wider than the contour, so that contact is not seen as overlap."""
    widest = max(strand.width for strand in drawing.strands)
    if (solid_hull := drawing.solid_hull) is not None:
        corners = to_points(solid_hull + at).tolist()
        return [_rough(pymunk.Poly(body, corners, radius=widest / 2 + _CLEARANCE))]
    return [shape for strand in drawing.strands for shape in segments(strand, body, at)]


def _shape_count(drawing: Drawing) -> int:
    if drawing.solid_hull is not None:
        return 1
    return sum(len(strand.coarse) - 1 for strand in drawing.strands)


class Hull(Entity):
    """The rigid body of a drawing, a group or a selection."""

    kind = "hull"
    body: pymunk.Body
    pushable = True
    table_friction = 0.16

    def __init__(
        self, drawings: Sequence[Drawing], step: UndoStep | None, ball: Ball | None
    ) -> None:
        self.drawings, self.step = list(drawings), step
        self.box = bounds(drawings)
        self.centre = ball[0] if ball else aabb.centre_of(self.box)
        self.made_of = self.present_parts()
        self.joint: pymunk.PivotJoint | None = None
        self.moved = False
        self.still = self.unneeded = 0  # ticks
        self.travel = 0.0  # mm, in the last tick
        self.last = self.centre, 0.0
        super().__init__(at=(self.centre.real, self.centre.imag))
        # The square root limits mass ratios, so that heavy drawings do not crush light ones.
        mass = math.sqrt(sum(drawing.length for drawing in drawings) + 10)
        self.radius = ball[1] if ball else abs(complex(self.box[2], self.box[3]) - self.centre)
        body = pymunk.Body(mass, mass * (self.radius**2 / 2 + 10))
        if ball:
            shapes = [_rough(pymunk.Circle(body, self.radius + _CLEARANCE))]
        else:
            shapes = [shape for d in drawings for shape in _shapes(d, body, d.at - self.centre)]
        self.attach(body, *shapes)

    @property
    def cost(self) -> int:
        """The cost of creating and simulating it, in shapes."""
        return len(self.shapes) + _BODY_COST

    @property
    def is_removable(self) -> bool:
        needless = min(self.still, self.unneeded) >= _REST_TICKS
        return needless or (self.moved and self.still >= TICK_RATE)

    def present_parts(self) -> list[object]:
        return [(d.alive, d.at, d.group, d.strands) for d in self.drawings]

    @property
    def ahead(self) -> Box:
        """The area that it may reach in the next few ticks."""
        travel = max(self.travel, _TOP_SPEED / TICK_RATE / 2) if self.joint else self.travel
        return self.reach(_MARGIN + travel * TICK_RATE * _LOOKAHEAD)

    def reach(self, margin: float = 0.0) -> Box:
        if not self.moved:
            return aabb.grown(self.box, margin)
        return aabb.around(self.last[0], margin=self.radius + margin)


class RigidBodies:
    """Creates pymunk bodies for drawings when they are needed, and removes them at rest."""

    def __init__(self, canvas: Canvas, depenetration: Depenetration) -> None:
        self.on = False
        self.tilted = False  # then `Tilt` decides which drawings get bodies
        self._canvas, self._depenetration, self._world = canvas, depenetration, canvas.world
        self.hulls: dict[Hull, None] = {}
        self.hull_of: dict[Drawing, Hull] = {}
        # The velocity and spin of bodies that a tool has stopped on a tilted table, for `Tilt`.
        self.interrupted: dict[Drawing, tuple[pymunk.Vec2d, float]] = {}
        self._covers: Sequence[Cover] = ()
        self._cover_shapes: list[pymunk.Shape] = []
        self._sweeps: dict[Shield, UndoStep] = {}
        self._shapes = self._spent = 0
        self._world.add_walls(bounce=0.8, friction=0.4)
        self._set_effort()
        self._world.space.use_spatial_hash(20, 2000)  # a tree is slow on chains of short segments

    @property
    def is_active(self) -> bool:
        return self.on or self.tilted

    @property
    def load(self) -> float:
        """The microseconds that the bodies, and the hands among them, add to each tick."""
        return self._shapes + _SWEEP_COST * len(self._sweeps) if self.hulls else 0.0

    @property
    def has_room(self) -> bool:
        """Whether more bodies may be created in this tick."""
        return self._spent < _BUDGET and self._shapes < _MAX_SHAPES

    def switch(self, on: bool) -> None:
        self.on = on
        self.stop_motion(None)

    def stop_motion(self, box: Box | None) -> None:
        """Remove the bodies in `box`, or all bodies, except those that a finger holds."""
        for hull in [hull for hull in self.hulls if not hull.joint]:
            if box is None or aabb.intersects(box, aabb.union([hull.box, hull.reach()])):
                if box and self.tilted:
                    motion = hull.body.velocity, hull.body.angular_velocity
                    self.interrupted[hull.drawings[0]] = motion
                self._remove_hull(hull)

    def release(self, drawings: Sequence[Drawing]) -> None:
        for drawing in drawings:
            if hull := self.hull_of.get(drawing):
                self._remove_hull(hull)

    def grab(self, drawings: Sequence[Drawing], at: complex, step: UndoStep) -> Hull | None:
        """Attach drawings to a finger at `at`. Return None if they are too large for a body."""
        if not (hull := self.create_hull(drawings, step, _MAX_SHAPES + self._shapes)):
            return None
        local, space = at - hull.centre, self._world.space
        anchors = (at.real, at.imag), (local.real, local.imag)
        hull.joint = pymunk.PivotJoint(space.static_body, hull.body, *anchors)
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

    def tick(self, begin: Callable[[Shield], UndoStep]) -> list[Area]:
        """Update the bodies, and return the areas that hands, objects and moving bodies may reach.

        `begin` returns a new undo step for the seat that owns a shield.
        """
        self._update_covers()
        self._spent = _BUDGET // 2
        moving = [hull for hull in paced(list(self.hulls), 18) if self._follow(hull)]
        areas: list[Area] = [(hull.ahead, hull.step) for hull in moving]
        self._spent = 0
        before, self._sweeps = self._sweeps, {}
        for shield in paced(self._world.shields if self.is_active else (), 10):
            if shield.solid:
                step = before.get(shield)
                if step is None or not step.is_latest:
                    step = begin(shield)
                self._sweeps[shield] = step
                (left, top), (right, bottom) = shield.outline.min(0), shield.outline.max(0)
                margin = 3 * _MARGIN + shield.velocity.length * _LOOKAHEAD
                areas.insert(0, (aabb.grown((left, top, right, bottom), margin), step))
        self._set_effort()
        if not self.tilted:
            self._activate(deque(areas))
        return areas

    def _set_effort(self) -> None:
        """Choose the substeps. Under a crowd there are half as many, so drawings fly slower."""
        share = 0.5 if len(self._sweeps) > _CROWD else 1
        self._world.top_speed = _TOP_SPEED * share
        self._world.substeps = round(_SUBSTEPS * share) if self.hulls else 1

    def _update_covers(self) -> None:
        """Keep a static shape for each of the page's covers."""
        if (covers := self._canvas.page.covers) is self._covers:
            return
        space = self._world.space
        space.remove(*self._cover_shapes)
        self._covers, self._cover_shapes = covers, []
        for cover in covers:
            start, end = ((at.real, at.imag) for at in (cover.start, cover.end))
            shape = pymunk.Segment(space.static_body, start, end, cover.radius + CLEARANCE / 2)
            self._cover_shapes.append(_rough(shape))
        space.add(*self._cover_shapes)

    def _follow(self, hull: Hull) -> bool:
        """Copy a body's pose to its drawings, and return whether it moves."""
        floating = any(self._canvas.floating[drawing.slot] for drawing in hull.drawings)
        if not hull.joint and (floating or hull.made_of != hull.present_parts()):
            self._remove_hull(hull)
            return False
        at, angle = complex(*hull.body.position), hull.body.angle
        hull.travel = travel = abs(at - hull.last[0]) + abs(angle - hull.last[1]) * hull.radius
        # Bodies that are caught in each other tremble for ever, but have no speed.
        speed = hull.body.velocity.length + abs(hull.body.angular_velocity) * hull.radius
        hull.still = hull.still + 1 if min(travel, speed / TICK_RATE) < 0.1 else 0
        hull.unneeded += 1
        if travel >= 0.1:
            hull.moved, hull.last = True, (at, angle)
            if hull.step:
                hull.step.record_state(hull.drawings)
            pose = Pose(shift=-hull.centre).then(Pose(cmath.rect(1, angle), at))
            for drawing in hull.drawings:
                self._canvas.pose(drawing, pose)
        if not hull.joint and self._spent < _BUDGET and hull.is_removable:
            self._spent += hull.cost
            self._remove_hull(hull)
        return bool(hull.joint or not hull.still)

    def _activate(self, areas: deque[Area]) -> None:
        """Create bodies for drawings in these areas, nearest first, and for their neighbours."""
        canvas = self._canvas
        while areas:
            box, step = areas.popleft()
            centre, asleep, near = aabb.centre_of(box), [], canvas.near(box)
            has_room = self.has_room
            spend((0.8 if has_room else 0.2) * len(near))
            for drawing in near:
                if hull := self.hull_of.get(drawing):
                    hull.unneeded = 0
                    if not (hull.moved or hull.joint):
                        hull.step = step
                elif has_room and not (drawing.holder or canvas.floating[drawing.slot]):
                    asleep.append(drawing)
            for drawing in sorted(asleep, key=lambda drawing: abs(drawing.at - centre)):
                if not self.has_room:
                    break
                members = canvas.with_groups([drawing])
                if any(member in self.hull_of or member.holder for member in members):
                    continue
                hull = self.create_hull(members, step)
                if hull and len(self.hulls) < 24:
                    areas.append((hull.reach(_MARGIN), step))

    def create_hull(
        self,
        drawings: Sequence[Drawing],
        step: UndoStep | None,
        max_shapes: int = _MAX_SHAPES,
        ball: Ball | None = None,
    ) -> Hull | None:
        """Give drawings one body. Return None if it would be too large, or exceed `max_shapes`."""
        box, (width, height) = bounds(drawings), self._world.size
        strands = sum(len(drawing.strands) for drawing in drawings)
        if strands > max_shapes or box[2] - box[0] > width - 6 or box[3] - box[1] > height - 6:
            return None
        if self._shapes + (1 if ball else sum(map(_shape_count, drawings))) > max_shapes:
            return None
        spend(80)
        hull = Hull(drawings, step, ball)
        if self.tilted:
            hull.table_friction = _ROLLING_FRICTION
        spend(_SHAPE_COST * hull.cost)
        self._world.add(hull)
        self.hulls[hull] = None
        self._set_effort()
        self.hull_of |= dict.fromkeys(drawings, hull)
        self._shapes += hull.cost
        self._spent += hull.cost
        return hull

    def _remove_hull(self, hull: Hull) -> None:
        spend(_SHAPE_COST / 3 * hull.cost)
        self.throw(hull, False)
        self._world.remove(hull)
        self._shapes -= hull.cost
        del self.hulls[hull]
        self._set_effort()
        for drawing in hull.drawings:
            del self.hull_of[drawing]
        moved = [drawing for drawing in hull.drawings if drawing.alive and drawing.pose]
        for drawing in moved:
            self._canvas.apply_pose(drawing)
        if moved and not moved[0].holder:
            self._depenetration.drop(moved, hull.step)

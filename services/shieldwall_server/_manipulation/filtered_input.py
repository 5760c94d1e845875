"""Traces: the pose of each finger and outline in this tick, with jitter filtered out.

An outline is tracked by fitting it to a *template*: an earlier outline of the same shield, which is
replaced only when the shape changes. Fitting each frame to the last would add up the errors, and a
resting hand would slowly turn what it holds.
"""

import cmath
import math
from collections import deque

import numpy as np

from shieldwall._geometry.motion import Ring, edges_of
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._input.outline import Contour
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._internals import internals
from shieldwall_server._manipulation.fitting import icp_step, procrustes
from shieldwall_server._manipulation.geometry import is_inside, sides_of
from shieldwall_server._physics.bodies import Numbers

_DEADBAND = 1.2  # mm that an input may wander without moving its trace
_NO_SMOOTHING = 5.0  # in deadbands; an input this far away is followed without smoothing
_FINGER_LEVER = 12.0  # mm; converts a finger's angle to an arc, to which the deadband applies
_FLIP = 0.7  # radians in a tick; a direction that changes by more was misread
_SAME_SHAPE = 3.5  # mm that an outline may stray from its template
# mm in a tick; a longer move is a jump. Outlines get less, since a camera's jump by mistake.
_JUMP, _OUTLINE_JUMP = 400.0, 80.0
_FLEXING = 25.0  # mm/s at which a hand's fingertips close or spread
_FIT_POINTS = 40
_VELOCITY_TICKS = 4


class _Deadband:
    """An adaptive low-pass filter, which smooths slow motion, followed by a deadband."""

    def __init__(self, value: complex, width: float) -> None:
        self.value = self._smooth = value
        self._width = width

    def follow(self, value: complex) -> complex:
        if not (gap := value - self._smooth):
            return self.value
        self._smooth += gap * (
            min(0.1 + abs(gap) / _NO_SMOOTHING / self._width, 1) if self._width else 1
        )
        if abs(gap := self._smooth - self.value) > self._width:
            self.value = self._smooth - gap / abs(gap) * self._width
        return self.value


class Trace:
    """The filtered pose of a finger or an outline, at the start and at the end of this tick."""

    hand: Shield | None  # its own shield, or the one of which it is a fingertip
    radius = 0.0  # of its bounding circle about `at`

    def __init__(self, at: complex, is_mouse: bool, lever: float) -> None:
        self.at = self.before = at
        self.angle = self.angle_before = 0.0  # since it came down
        self.velocity, self.spin = 0j, 0.0
        self.travel = 0.0  # the furthest that any part of it goes in this tick
        self.jumped = False  # whether it jumped in this tick, and so hits nothing on its way
        self.is_mouse = is_mouse
        width = 0.0 if self.is_mouse else _DEADBAND
        self._lever, self._jump = lever, _JUMP
        self._place, self._arc = _Deadband(at, width), _Deadband(0, width)
        self._path = deque([at], maxlen=_VELOCITY_TICKS + 1)

    @property
    def mean_velocity(self) -> complex:
        """Its velocity over the last few ticks. Frames come too unevenly to rely on one."""
        return (self._path[-1] - self._path[0]) * TICK_RATE / max(len(self._path) - 1, 1)

    def advance(self) -> None:
        raise NotImplementedError

    def _move(self, at: complex, angle: float) -> None:
        distance = abs(at - self.at) + abs(angle - self.angle) * self.radius
        self.jumped = distance > self._jump
        self.before, self.angle_before = self.at, self.angle
        self.at = self._place.follow(at)
        self.angle = self._arc.follow(angle * self._lever).real / self._lever
        if self.jumped:
            self.before, self.angle_before = self.at, self.angle
            self._path.clear()
        self._path.append(self.at)
        step, turn = self.at - self.before, self.angle - self.angle_before
        self.velocity, self.spin = step * TICK_RATE, turn * TICK_RATE
        self.travel = abs(step) + abs(turn) * self.radius


class FingerTrace(Trace):
    def __init__(self, touch: Touch) -> None:
        self._motion = motion = internals(touch)
        # Start where the tick began, since a press and a move can come within one tick.
        super().__init__(motion.at - motion.step, touch.is_mouse, _FINGER_LEVER)
        self.touch, self.hand = touch, touch.shield
        self.radius = 15.0 if touch.shield is None or touch.shield.is_finger else 9.0
        self._direction, self._turned = touch.angle, 0.0

    def advance(self) -> None:
        direction, self.hand = self.touch.angle, self.touch.shield
        if direction is not None and self._direction is not None:
            turn = math.remainder(direction - self._direction, math.tau)
            self._turned += turn if abs(turn) < _FLIP else 0.0
        self._direction = direction
        self._move(self._motion.at, self._turned)


class OutlineTrace(Trace):
    def __init__(self, shield: Shield) -> None:
        self.motion = internals(shield)
        contour = self._contour = self.motion.contour
        super().__init__(contour.moments.centre, shield.is_mouse, max(contour.radius, 10.0))
        self.hand = shield
        self._jump = _JUMP if self.is_mouse else _OUTLINE_JUMP
        self.arched = False  # whether it points, pinches or claws, so only fingertips press
        self.covered_tips: list[FingerTrace] = []  # those inside the outline, unless it is arched
        self._flexed = 0  # ticks for which it still counts as clawing
        self._goal = self._now = (self.at, 0.0)
        self._ticks_left = 0
        self._set_template(contour)

    def update_fingertips(self, tips: list[FingerTrace]) -> None:
        self._flexed = max(self._flexed - 1, 0)
        if len(tips) > 2:
            middle, opening, spread = sum([tip.at for tip in tips]) / len(tips), 0.0, 0.0
            for tip in tips:
                opening += (tip.mean_velocity * (tip.at - middle).conjugate()).real
                spread += abs(tip.at - middle)
            if abs(opening) > _FLEXING * spread:
                self._flexed = TICK_RATE // 4
        self.arched = len(tips) in (1, 2) or self._flexed > 0
        self.covered_tips = []
        if tips and not self.arched:
            turn = cmath.rect(1, -self.angle)
            self.covered_tips = [t for t in tips if is_inside(self.sides, (t.at - self.at) * turn)]

    def advance(self) -> None:
        if (contour := self.motion.contour) is not self._contour:
            moved = contour.moments.centre != self._contour.moments.centre
            holes_differ = len(contour.holes) != len(self._contour.holes)
            if moved or holes_differ or not np.array_equal(contour.ring, self._contour.ring):
                self._fit(contour)
                self._ticks_left = max(round(self.motion.interval * TICK_RATE), 1)
            self._contour = contour
        share = 1 / max(self._ticks_left, 1)
        self._ticks_left = max(self._ticks_left - 1, 0)
        (at, angle), (goal, goal_angle) = self._now, self._goal
        self._now = at + (goal - at) * share, angle + (goal_angle - angle) * share
        self._move(*self._now)

    def _set_template(self, contour: Contour) -> None:
        """Make a contour the template, transformed into the trace's frame."""
        at, angle = self._goal
        self.ring, *self.holes = (
            (ring + contour.moments.centre - at) * cmath.rect(1, -angle)
            for ring in (contour.ring, *contour.holes)
        )
        self._edges = edges_of(self.ring)
        self.radius = float(np.abs(self.ring).max())
        self.sides = sides_of([self.ring, *self.holes])  # a new array for each template

    def _fit(self, contour: Contour) -> None:
        ring = contour.ring + contour.moments.centre
        fit = self._fit_by_vertices(ring) if len(ring) == len(self.ring) else None
        at, angle, misfit = fit or self._fit_by_edges(ring, contour)
        self._goal = at, angle
        if misfit > _SAME_SHAPE or len(contour.holes) != len(self.holes):
            self._set_template(contour)

    def _fit_by_vertices(self, ring: Ring) -> tuple[complex, float, float] | None:
        """Return position, angle and error by a Procrustes fit, or None if vertices differ."""
        at, angle, misfit = procrustes(self.ring, ring)
        turn = math.remainder(angle - self._goal[1], math.tau)
        # A round or square outline that starts from another vertex only seems to have turned.
        renumbered = abs(turn) > 0.9 * math.tau / len(ring) and not self.is_mouse
        if misfit > _SAME_SHAPE or renumbered:
            return None
        return at, self._goal[1] + turn, misfit

    def _fit_by_edges(self, ring: Ring, contour: Contour) -> tuple[complex, float, float]:
        """Return position, angle and error by ICP. Outliers, such as a new wrist, weigh little."""
        if len(ring) <= _FIT_POINTS // 2:
            ring = np.concatenate([ring, ring + edges_of(ring) / 2])
        points = ring[:: -(-len(ring) // _FIT_POINTS)]
        motion = self._contour.moments.motion_to(contour.moments)
        shift, turn = motion or (0j, 0.0)
        at, angle = self._goal
        if not self._ticks_left and self.angle == self.angle_before:
            angle = self.angle  # or a round outline, which fits at any angle, would wander
        pivot = self._contour.moments.centre
        guesses = [(at, angle)]
        if abs(shift) + abs(turn) * self.radius > 1:
            guesses.insert(0, (pivot + shift + (at - pivot) * cmath.rect(1, turn), angle + turn))
        fits = []
        for guess in guesses:  # it either moved with its centre, or stayed and changed shape
            gaps, step = self._compare(points, *guess)
            fits.append((float(np.minimum(gaps, 6).sum()) / len(points), guess, gaps, step))
            if fits[-1][0] < _SAME_SHAPE / 3:
                break
        _, (at, angle), gaps, step = min(fits, key=lambda fit: fit[0])
        for _ in range(4):
            x, y, arc = step
            at, angle = at + complex(x, y) * cmath.rect(1, angle), angle + arc / self._lever
            if math.hypot(x, y, arc) < 0.7:
                break
            gaps, step = self._compare(points, at, angle)
        if motion is None and np.median(gaps) > _SAME_SHAPE:
            return *self._goal, math.inf  # outlines have merged or split, which is no motion
        return at, angle, float(gaps.max())

    def _compare(
        self, points: Ring, at: complex, angle: float
    ) -> tuple[Numbers, tuple[float, ...]]:
        """Return the points' distances from the template in this pose, and ICP's next step."""
        local = (points - at) * cmath.rect(1, -angle)
        return icp_step(local, self.ring, self._edges, self._lever)

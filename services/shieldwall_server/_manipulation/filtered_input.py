"""Traces: where each finger and outline is this tick, with its tremble taken out.

An outline is followed by fitting it to a *template*, an earlier outline of the same shield, which
is renewed only when the shape really changes. Fitting each frame to the last would add up the
errors, and a resting hand would slowly turn what it holds.
"""

import cmath
import math
from collections import deque
from itertools import compress

import numpy as np
import shapely

from shieldwall._geometry.motion import Ring, edges_of, to_points
from shieldwall._protocol.wire import TICK_RATE
from shieldwall_server._input.outline import Contour, offsets_from_edges
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._physics.bodies import Mask

_PLAY = 1.2  # mm that an input may wander without moving its trace
_BRISK = 5.0  # an input this many times the play away is followed at once
_FINGER_LEVER = 12.0  # mm: the play of a finger's direction is that of a point this far out
_FLIP = 0.7  # radians in a tick; a direction that changes by more was misread
_SAME_SHAPE = 3.5  # mm that an outline may stray from its template
# mm in a tick; what goes further was put down elsewhere. A camera's outlines leap by mistake.
_LEAP, _OUTLINE_LEAP = 400.0, 80.0
_FLEXING = 25.0  # mm/s at which a hand's fingertips close or spread
_FIT_POINTS = 40
_RELUCTANCE = np.diag([0.05, 0.05, 0.2])  # to move in a way that the outline says nothing of
_THROW_TICKS = 4


class _Steady:
    """Smooths a value while it is slow, then lets it rattle within a little play."""

    def __init__(self, value: complex, play: float) -> None:
        self.value = self._smooth = value
        self._play = play

    def follow(self, value: complex) -> complex:
        gap = value - self._smooth
        self._smooth += gap * (min(0.1 + abs(gap) / _BRISK / self._play, 1) if self._play else 1)
        if abs(gap := self._smooth - self.value) > self._play:
            self.value = self._smooth - gap / abs(gap) * self._play
        return self.value


class Trace:
    hand: Shield | None  # the shield that it is, or is a fingertip of
    radius = 0.0  # of a circle about `at` that holds it

    def __init__(self, at: complex, is_mouse: bool, lever: float) -> None:
        self.at = self.before = at
        self.angle = self.angle_before = 0.0  # since it came down
        self.velocity, self.spin = 0j, 0.0
        self.travel = 0.0  # the furthest that any part of it goes in this tick
        self.jumped = False  # in this tick, touching nothing on its way
        self.is_mouse = is_mouse
        play = 0.0 if self.is_mouse else _PLAY
        self._lever, self._leap = lever, _LEAP
        self._place, self._arc = _Steady(at, play), _Steady(0, play)
        self._path = deque([at], maxlen=_THROW_TICKS + 1)

    @property
    def throw(self) -> complex:
        """Its velocity over the last few ticks; frames come too unevenly to trust one."""
        return (self._path[-1] - self._path[0]) * TICK_RATE / max(len(self._path) - 1, 1)

    def advance(self) -> None:
        raise NotImplementedError

    def _move(self, at: complex, angle: float) -> None:
        way = abs(at - self.at) + abs(angle - self.angle) * self.radius
        self.jumped = way > self._leap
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
        # From where the tick began: a press and a move can come within one.
        super().__init__(touch._at - touch._step, touch.is_mouse, _FINGER_LEVER)
        self.touch, self.hand = touch, touch.shield
        self.radius = 15.0 if touch.shield is None or touch.shield.is_finger else 9.0
        self._direction, self._turned = touch.angle, 0.0

    def advance(self) -> None:
        direction, self.hand = self.touch.angle, self.touch.shield
        if direction is not None and self._direction is not None:
            turn = math.remainder(direction - self._direction, math.tau)
            self._turned += turn if abs(turn) < _FLIP else 0.0
        self._direction = direction
        self._move(self.touch._at, self._turned)


class OutlineTrace(Trace):
    def __init__(self, shield: Shield) -> None:
        contour = self._contour = shield._contour
        super().__init__(contour.stance.centre, shield.is_mouse, max(contour.radius, 10.0))
        self.shield = self.hand = shield
        self._leap = _LEAP if self.is_mouse else _OUTLINE_LEAP
        self.arched = False  # a hand that points, pinches or claws: only its fingertips press
        self.flat_tips: list[FingerTrace] = []  # those within it, while it is not arched
        self._flexed = 0  # ticks for which it still counts as clawing
        self._goal = self._now = (self.at, 0.0)
        self._ticks_left = 0
        self._adopt(contour)

    def feel_tips(self, tips: list[FingerTrace]) -> None:
        self._flexed = max(self._flexed - 1, 0)
        if len(tips) > 2:
            middle = sum(tip.at for tip in tips) / len(tips)
            opening = sum((tip.throw * (tip.at - middle).conjugate()).real for tip in tips)
            if abs(opening) > _FLEXING * sum(abs(tip.at - middle) for tip in tips):
                self._flexed = TICK_RATE // 4
        self.arched = len(tips) in (1, 2) or self._flexed > 0
        self.flat_tips = []
        if tips and not self.arched:
            within = self.covers(np.array([tip.at for tip in tips]))
            self.flat_tips = list(compress(tips, within.tolist()))

    def covers(self, points: Ring) -> Mask:
        local = (points - self.at) * cmath.rect(1, -self.angle)
        return shapely.contains_xy(self.polygon, local.real, local.imag)

    def advance(self) -> None:
        if (contour := self.shield._contour) is not self._contour:
            if not np.array_equal(contour.ring, self._contour.ring) or (
                contour.stance.centre != self._contour.stance.centre
            ):
                self._take(contour)
                self._ticks_left = max(round(self.shield._interval * TICK_RATE), 1)
            self._contour = contour
        share = 1 / max(self._ticks_left, 1)
        self._ticks_left = max(self._ticks_left - 1, 0)
        (at, angle), (goal, goal_angle) = self._now, self._goal
        self._now = at + (goal - at) * share, angle + (goal_angle - angle) * share
        self._move(*self._now)

    def _adopt(self, contour: Contour) -> None:
        """Make it the template, in the trace's own frame."""
        at, angle = self._goal
        self.ring, *holes = (
            (ring + contour.stance.centre - at) * cmath.rect(1, -angle)
            for ring in (contour.ring, *contour.holes)
        )
        self._edges = edges_of(self.ring)
        self._normals = 1j * self._edges / (np.abs(self._edges) + 1e-9)
        self.radius = float(np.abs(self.ring).max())
        self._holes = len(holes)
        self.polygon = shapely.Polygon(to_points(self.ring), [to_points(hole) for hole in holes])
        shapely.prepare(self.polygon)

    def _take(self, contour: Contour) -> None:
        ring = contour.ring + contour.stance.centre
        fit = self._fit_by_vertices(ring) if len(ring) == len(self.ring) else None
        at, angle, misfit = fit or self._fit_by_edges(ring, contour)
        self._goal = at, angle
        if misfit > _SAME_SHAPE or len(contour.holes) != self._holes:
            self._adopt(contour)

    def _fit_by_vertices(self, ring: Ring) -> tuple[complex, float, float] | None:
        """For sources that move one polygon about. None if the vertices do not correspond."""
        middle, old_middle = complex(ring.sum()) / len(ring), complex(self.ring.sum()) / len(ring)
        new, old = ring - middle, self.ring - old_middle
        turn = math.remainder(cmath.phase(np.vdot(old, new)) - self._goal[1], math.tau)
        rotation = cmath.rect(1, self._goal[1] + turn)
        misfit = float(np.abs(new - old * rotation).max())
        # A round or square outline that starts from another vertex only seems to have turned.
        renumbered = abs(turn) > 0.9 * math.tau / len(ring) and not self.is_mouse
        if misfit > _SAME_SHAPE or renumbered:
            return None
        return middle - old_middle * rotation, self._goal[1] + turn, misfit

    def _fit_by_edges(self, ring: Ring, contour: Contour) -> tuple[complex, float, float]:
        """Iterated closest points. What fits badly, such as a new wrist, weighs little."""
        if len(ring) <= _FIT_POINTS // 2:
            ring = np.concatenate([ring, ring + contour.edges / 2])
        points = ring[:: -(-len(ring) // _FIT_POINTS)]
        motion = self._contour.stance.motion_to(contour.stance)
        shift, turn = motion or (0j, 0.0)
        at, angle = self._goal
        if not self._ticks_left and self.angle == self.angle_before:
            angle = self.angle  # or a round outline, which fits at any angle, would wander
        pivot = self._contour.stance.centre
        guesses = [(at, angle)]
        if abs(shift) + abs(turn) * self.radius > 1:
            guesses.insert(0, (pivot + shift + (at - pivot) * cmath.rect(1, turn), angle + turn))
        fits = []
        for guess in guesses:  # it moved as its centre did, or else it changed shape
            fit = self._compare(points, *guess)
            fits.append((float(np.minimum(abs(fit[3]), 6).sum()) / len(points), fit))
            if fits[-1][0] < _SAME_SHAPE / 3:
                break
        at, angle, local, gaps, normals = min(fits, key=lambda fit: fit[0])[1]
        for _ in range(4):
            distances = np.abs(gaps)
            weights = 1 / (1 + (distances / (2 + distances.sum() / len(gaps))) ** 2) ** 2
            levers = (local.conj() * normals).imag / self._lever
            slopes = np.array([normals.real, normals.imag, levers])
            weighted = slopes * weights
            pull = weighted @ (gaps * normals.conj()).real
            x, y, arc = np.linalg.solve(weighted @ slopes.T + _RELUCTANCE, pull)
            at, angle = at + complex(x, y) * cmath.rect(1, angle), angle + arc / self._lever
            if math.hypot(x, y, arc) < 0.7:
                break
            _, _, local, gaps, normals = self._compare(points, at, angle)
        if motion is None and np.median(np.abs(gaps)) > _SAME_SHAPE:
            return *self._goal, math.inf  # outlines have merged or split; nothing moved so
        return at, float(angle), float(np.abs(gaps).max())

    def _compare(
        self, points: Ring, at: complex, angle: float
    ) -> tuple[complex, float, Ring, Ring, Ring]:
        """The pose; the points in its frame; their offsets from the template, and its normals."""
        local = (points - at) * cmath.rect(1, -angle)
        offsets = offsets_from_edges(local[:, None] - self.ring, self._edges)
        nearest = (offsets.real**2 + offsets.imag**2).argmin(axis=1)
        return at, angle, local, offsets[np.arange(len(local)), nearest], self._normals[nearest]

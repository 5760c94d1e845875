"""The motion of one source's shields between its frames: a record for each, and compiled loops.

Points and vectors are complex numbers, x + iy, in mm.
"""

from collections.abc import Sequence

import numba
import numpy as np
import numpy.typing as npt

from shieldwall._geometry.motion import Moments, Ring, same_shape, to_complex, turn_between
from shieldwall._geometry.silhouettes import disc
from shieldwall._protocol.frame import Contents, Points
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._compiled import compiled, inner_loop
from shieldwall_server._input.outline import Contour, coarse, measure
from shieldwall_server._input.record_table import Record, Records, RecordTable, Row, layout
from shieldwall_server._input.rings import length, offset_from_edge, rotation, sweep_to_ring

MAX_SPEED = 6000.0  # mm/s; a faster move is a jump, which hits nothing on its way
_MOVING_MM = 9.0  # how far a shield must get within the window to count as moving
_MOVING_WINDOW = 0.15  # seconds
JITTER_SPEED = _MOVING_MM / _MOVING_WINDOW  # mm/s; a slower motion is taken for jitter
_ACTIVE_MM = 20.0
_POSES_KEPT = 32

_FINGER_RADIUS = 15.0  # of the disc of a touch that has no hand
_FINGER_RING = disc(_FINGER_RADIUS, 16).outline
_FINGER_PERIMETER = Moments.of(_FINGER_RING).perimeter
_FINGER_LENGTHS = [len(_FINGER_RING)]

inner_loop(same_shape)
inner_loop(turn_between)

SHIELD = np.dtype(
    [
        ("id", "i8"),
        # The pose, which moves towards the newest outline tick by tick, and is relative to that
        ("centre", "c16"),
        ("angle", "f8"),
        ("centre_before", "c16"),  # at the start of this tick
        ("angle_before", "f8"),
        ("ticks_left", "i8"),
        # The newest outline
        ("goal", "c16"),  # with the next two, its `Moments`
        ("perimeter", "f8"),
        ("axis", "c16"),
        ("radius", "f8"),
        ("outline", "i8", 2),  # the range of its points
        ("end", "i8"),  # of its holes' points, which follow
        # The change since the frame before
        ("earlier_outline", "i8", 2),
        ("interval", "f8"),  # seconds
        ("shift", "c16"),  # of its centre, even if that was a jump
        ("velocity", "c16"),
        ("spin", "f8"),
        ("moving", "?"),  # by more than jitter
        # Its history
        ("frames", "i8"),
        ("time", "f8"),  # seconds of its source's time since it appeared
        ("turned", "f8"),  # radians since then
        ("moves", "i8"),  # how often it has left its anchor
        ("anchor", "f8", 4),  # a pose: time, x, y and turned
        ("oldest", "i8"),  # the first frame whose pose still counts
        ("recent", "f8", (_POSES_KEPT, 4)),  # a ring buffer of poses, by frame
    ],
    align=True,
)
SHIELDS = numba.from_dtype(SHIELD)[::1]
_CONTOUR = layout(SHIELD, ["goal", "perimeter", "axis", "radius", "outline"])
_NO_POINTS: Ring = np.empty(0, complex)
_POINTS, _INDICES = numba.complex128[::1], numba.intp[::1]


class ShieldTable(RecordTable):
    """The rows are a frame's shields, and then the discs of its contacts that have no hand."""

    def __init__(self, members: Sequence[Row] = (), points: Ring = _NO_POINTS) -> None:
        """`points` are those of the table that the members were in, unless they are new."""
        super().__init__(SHIELD, members)
        self.points = points  # each is relative to its shield's goal
        self.earlier_points = _NO_POINTS  # of the frame before
        self.lengths: list[list[int]] = []  # of each row's outline and holes
        self.flows: Ring | None = None  # the velocity at each point, if any was reported
        self._has_flow: Sequence[bool] = ()

    def report(
        self,
        contents: Contents,
        fingers: Ring,
        size: tuple[float, float],
        interval: float,
        ticks: int,
    ) -> bool:
        """Set the outlines to reach in `ticks`. Return whether any is new, or has really moved.

        The discs do not count for that, as their touches do.
        """
        rings = coarse(contents.rings, size)
        self.earlier_points = self.points
        self.points = np.empty(len(rings.points) + len(_FINGER_RING), complex)
        self.lengths = rings.lengths + [_FINGER_LENGTHS] * len(fingers)
        self.flows = None
        if rings.flows is not None:
            self.flows = to_complex(rings.flows, size)
            self._has_flow = [shield.flow is not None for shield in contents.shields]
        return _report(
            *(self.rows, rings.points, complex(*size), rings.ring_lengths()),
            np.fromiter(map(len, rings.lengths), np.intp),
            *(fingers, interval, ticks, self.points),
        )

    def advance(self) -> None:
        _advance(self.rows)

    def contour(self, row: int) -> Contour:
        numbers = _CONTOUR.unpack_from(self.data, row * SHIELD.itemsize)
        x, y, perimeter, axis_x, axis_y, radius, start, stop = numbers
        flow, holes, end = None, [], stop
        if self.flows is not None and row < len(self._has_flow) and self._has_flow[row]:
            flow = self.flows[start:stop]
        for count in self.lengths[row][1:]:
            holes.append(self.points[end : (end := end + count)])
        moments = Moments(complex(x, y), perimeter, complex(axis_x, axis_y))
        return Contour(moments, self.points[start:stop], radius, flow, holes)

    def near(self, start: complex, end: complex, distance: float) -> list[int]:
        """Return the rows whose outlines come within `distance` of a segment."""
        found = np.empty(len(self.rows), np.intp)
        count = _find_near(self.rows, self.points, start, end - start, distance, found)
        return found[:count].tolist() if count else []

    def placed(self, rows: list[int]) -> tuple[Points, list[complex]]:
        """Return those rows' rings on the table, and the way from each one's centre to its goal."""
        points = np.empty((len(self.points) + len(_FINGER_RING) * len(rows), 2))
        ways = np.empty(len(rows), complex)
        count = _place(self.rows, np.array(rows, np.intp), self.points, points, ways)
        return points[:count], ways.tolist()


@compiled(
    (
        *(SHIELDS, numba.float64[:, ::1], numba.complex128, _INDICES, _INDICES, _POINTS),
        *(numba.float64, numba.intp, _POINTS),
    )
)
def _report(
    shields: Records,
    reported: Points,
    size: complex,
    ring_lengths: npt.NDArray[np.intp],
    ring_counts: npt.NDArray[np.intp],
    fingers: Ring,
    interval: float,
    ticks: int,
    points: Ring,
) -> bool:
    """Take a frame's rings and fingers. `points` gets the rings, and then the fingers' one disc."""
    active, ring, end = False, 0, 0
    for row in range(len(ring_counts)):
        start, count = end, ring_lengths[ring]
        for _ in range(ring_counts[row]):
            end, ring = end + ring_lengths[ring], ring + 1
        centre, perimeter, axis, radius = measure(
            reported[start:end], size, count, points[start:end]
        )
        _set_rings(shields[row], start, start + count, end, radius)
        active |= _follow(shields[row], centre, perimeter, axis, interval, ticks)
    for index in range(len(_FINGER_RING)):
        points[end + index] = _FINGER_RING[index]
    for index in range(len(fingers)):
        finger = shields[len(ring_counts) + index]
        _set_rings(finger, end, len(points), len(points), _FINGER_RADIUS)
        _follow(finger, fingers[index], _FINGER_PERIMETER, 0j, interval, ticks)
    return active


@inner_loop
def _set_rings(shield: Record, start: int, stop: int, end: int, radius: float) -> None:
    shield.earlier_outline[0], shield.earlier_outline[1] = shield.outline[0], shield.outline[1]
    shield.outline[0], shield.outline[1], shield.end, shield.radius = start, stop, end, radius


@inner_loop
def _follow(
    shield: Record, centre: complex, perimeter: float, axis: complex, interval: float, ticks: int
) -> bool:
    """Take a shield's new `Moments`. Return whether it is new, or has left its anchor."""
    frame, shift, turn = shield.frames, 0j, 0.0
    if frame == 0:
        shield.centre = shield.centre_before = centre
        shield.interval = 1.0
    else:
        shield.shift, shield.interval = centre - shield.goal, interval
        shield.time += interval
        jumped = length(shield.shift) > MAX_SPEED * max(interval, 1 / TICK_RATE)
        if jumped or not same_shape(shield.perimeter, perimeter):
            shield.centre, shield.angle, shield.oldest = centre, 0.0, frame
        else:
            shift, turn = shield.shift, turn_between(shield.axis, axis)
    shield.goal, shield.perimeter, shield.axis, shield.frames = centre, perimeter, axis, frame + 1
    shield.angle -= turn
    shield.turned += turn
    if shift != 0 or turn != 0:
        shield.ticks_left = ticks
    shield.velocity = complex(shift.real / interval, shift.imag / interval)
    shield.spin = turn / interval
    _store_pose(shield, shield.recent[frame % _POSES_KEPT])
    shield.moving = _is_moving(shield, frame)
    active = frame == 0 or _distance_from(shield, shield.anchor) > _ACTIVE_MM
    if active:
        _store_pose(shield, shield.anchor)
        shield.moves += frame > 0
    return bool(active)


@inner_loop
def _is_moving(shield: Record, frame: int) -> bool:
    """Return whether it has got far enough, within the window or since the frame before."""
    recent, oldest = shield.recent, max(shield.oldest, frame + 1 - _POSES_KEPT)
    while oldest < frame - 1 and recent[oldest % _POSES_KEPT, 0] < shield.time - _MOVING_WINDOW:
        oldest += 1
    shield.oldest = oldest
    first, last = recent[oldest % _POSES_KEPT], recent[max(oldest, frame - 1) % _POSES_KEPT]
    return max(_distance_from(shield, first), _distance_from(shield, last)) > _MOVING_MM


@inner_loop
def _store_pose(shield: Record, pose: Points) -> None:
    pose[0], pose[1], pose[2] = shield.time, shield.goal.real, shield.goal.imag
    pose[3] = shield.turned


@inner_loop
def _distance_from(shield: Record, pose: Points) -> float:
    """Return the most that a shield's edge can have moved since it had that pose."""
    shift = length(shield.goal - complex(pose[1], pose[2]))
    return float(shift + abs(shield.turned - pose[3]) * shield.radius)


@compiled((SHIELDS,))
def _advance(shields: Records) -> None:
    for shield in shields:
        shield.centre_before, shield.angle_before = shield.centre, shield.angle
        if shield.ticks_left > 1:
            way, ticks = shield.goal - shield.centre, shield.ticks_left
            shield.centre += complex(way.real / ticks, way.imag / ticks)
            shield.angle -= shield.angle / ticks
            shield.ticks_left -= 1
        else:
            shield.centre, shield.angle = shield.goal, 0.0


@compiled((SHIELDS, _POINTS, numba.complex128, numba.complex128, numba.float64, _INDICES))
def _find_near(
    shields: Records,
    points: Ring,
    start: complex,
    move: complex,
    distance: float,
    found: npt.NDArray[np.intp],
) -> int:
    count = 0
    for row in range(len(shields)):
        shield = shields[row]
        if length(offset_from_edge(shield.centre, start, start + move)) <= shield.radius + distance:
            ring, back = points[shield.outline[0] : shield.outline[1]], rotation(-shield.angle)
            if sweep_to_ring(ring, (start - shield.centre) * back, move * back, distance)[0] <= 1:
                found[count], count = row, count + 1
    return count


@compiled((SHIELDS, _INDICES, _POINTS, numba.float64[:, ::1], _POINTS))
def _place(
    shields: Records, rows: npt.NDArray[np.intp], points: Ring, placed: Points, ways: Ring
) -> int:
    count = 0
    for index in range(len(rows)):
        shield = shields[rows[index]]
        centre, turn = shield.centre, rotation(shield.angle)
        ways[index] = shield.goal - centre
        for point in points[shield.outline[0] : shield.end]:
            at = point * turn + centre
            placed[count, 0], placed[count, 1], count = at.real, at.imag, count + 1
    return count

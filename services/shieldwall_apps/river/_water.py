"""The water: the shallow water equations on a staggered grid, with upwind fluxes.

Water only ever moves from one cell to another, so it is conserved to rounding. Speeds are in cells
for each substep. The loops take flat arrays, in which the cell below is `stride` places further on.
"""

import numpy as np
import numpy.typing as npt

from shieldwall_server.api import TICK_RATE, Vec2d, compiled
from ._dams import FREE, Cover, Dams
from ._grid import Cells, Grid
from ._landscape import Landscape

_SUBSTEPS = 4
SUBSTEP_RATE = _SUBSTEPS * TICK_RATE
_TOP_SPEED = 0.25  # so that a cell's four sides together cannot take more than it holds
_GRAVITY = 0.04
_DEEPEST = 8.0  # deeper water moves as if it were this deep, which keeps the steps stable
_FRICTION, _DAMPING = 0.028, 0.0015
_FILM = 0.01  # thinner water does not move
_SPRING_FLOW = 12.0  # cubic cells in a tick
_SPRING_RADIUS = 4
_SPRING_HEAD = 3.0  # the spring stops when a lake stands this high above the plain around it
_SEEPAGE = 0.0004  # of depth, in a tick


class Water:
    def __init__(self, grid: Grid, landscape: Landscape) -> None:
        self.depths = np.zeros(grid.shape)
        self.across = np.zeros(grid.shape)  # the speed through each cell's right side
        self.down = np.zeros(grid.shape)  # and through its lower side
        self.inflow = self.outflow = 0.0
        self.spring_flow = 0.0  # in the last tick, as a share of the usual flow
        self._underground = 0.0  # on its way back to the spring
        self._work = np.zeros((4, self.depths.size))
        self._off_bed = ~landscape.bed
        y, x = np.indices(grid.shape, sparse=True)
        distances = np.sqrt((x - landscape.spring.x) ** 2 + (y - landscape.spring.y) ** 2)
        self._spring = np.nonzero(distances < _SPRING_RADIUS)
        self._top_level = float(np.median(landscape.heights[distances < 20])) + _SPRING_HEAD

    @property
    def volume(self) -> float:
        return float(self.depths.sum()) + self._underground

    def velocity(self, row: int, column: int) -> Vec2d:
        """Return the velocity at a cell's centre, in cells a second."""
        across = self.across.item(row, column - 1) + self.across.item(row, column)
        down = self.down.item(row - 1, column) + self.down.item(row, column)
        return Vec2d(across, down) * (SUBSTEP_RATE / 2)

    def step(self, sand: Cells, dams: Dams, spring: float) -> None:
        """Run one tick, with the spring at `spring` times its usual flow."""
        depths, cover, stride = self.depths.ravel(), dams.cover.ravel(), sand.shape[1]
        before = dams.cover_before.ravel()
        covered = np.flatnonzero((cover != FREE) & (before == FREE))
        self._underground += _displace(depths, covered, cover, before, stride)
        self._run_spring(sand, dams.cover, spring * _SPRING_FLOW)
        speeds = self.across.ravel(), self.down.ravel()
        self.outflow += _flow(depths, sand.ravel(), cover, *speeds, self._work, stride)

    def seep(self) -> None:
        """Let a little of the water outside the river's own bed sink into the ground."""
        lost = np.minimum(self.depths, _SEEPAGE) * self._off_bed
        self.depths -= lost
        self._underground += float(lost.sum())

    def _run_spring(self, sand: Cells, cover: Cover, flow: float) -> None:
        cells = self._spring
        head = (self._top_level - sand[cells] - self.depths[cells]).clip(0, 1)
        added = head * (cover[cells] == FREE) * (flow / len(head))
        self.depths[cells] += added
        total = float(added.sum())
        self.spring_flow = total / _SPRING_FLOW
        returned = min(total, self._underground)
        self._underground -= returned
        self.inflow += total - returned


@compiled("(float64[::1], intp[::1], int16[::1], int16[::1], int64)")
def _displace(
    depths: Cells, covered: npt.NDArray[np.intp], cover: Cover, before: Cover, stride: int
) -> float:
    """Move the water of each newly `covered` cell to the nearest free one.

    The breadth-first search crosses no cell that was covered before, so water stays on its own side
    of a moving dam. Return the volume that had no way out.
    """
    exits = np.full(len(depths), -1, np.int32)
    queue, length = np.empty(len(covered), np.int32), 0
    sides = (-1, 1, -stride, stride)
    for cell in covered:
        for side in sides:
            if cover[cell + side] == FREE and before[cell + side] == FREE:
                exits[cell] = cell + side
        if exits[cell] >= 0:
            queue[length], length = cell, length + 1
    done = 0
    while done < length:
        cell, done = queue[done], done + 1
        depths[exits[cell]] += depths[cell]
        depths[cell] = 0.0
        for side in sides:
            other = cell + side
            if cover[other] != FREE and before[other] == FREE and exits[other] < 0:
                exits[other] = exits[cell]
                queue[length], length = other, length + 1
    trapped = 0.0
    for cell in covered:
        trapped += depths[cell]
        depths[cell] = 0.0
    return trapped


@compiled()
def _accelerate(
    depths: Cells,
    sand: Cells,
    cover: Cover,
    speeds: Cells,
    others: Cells,
    new_speeds: Cells,
    fluxes: Cells,
    ahead: int,
    aside: int,
) -> None:
    """Find the new speed and the flux between each cell and the one `ahead` of it.

    `others` are the speeds at a right angle to these, towards the cell `aside`. The loop reads its
    neighbours through shifted views, because the compiler can then use vector instructions.
    """
    first = max(ahead, aside)
    depth_a, sand_a, cover_a = depths[first:], sand[first:], cover[first:]
    depth_b, sand_b, cover_b = (
        depths[first + ahead :],
        sand[first + ahead :],
        cover[first + ahead :],
    )
    own, behind, before = speeds[first:], speeds[first - ahead :], speeds[first + ahead :]
    left, right = speeds[first - aside :], speeds[first + aside :]
    cross_a, cross_b = others[first:], others[first - aside :]
    new, flux = new_speeds[first:], fluxes[first:]
    for n in range(len(depths) - 2 * first):
        here, there = sand_a[n] + depth_a[n], sand_b[n] + depth_b[n]
        sill = max(sand_a[n], sand_b[n])
        depth = max(here, there) - sill
        speed, cross = own[n], (cross_a[n] + cross_b[n]) / 2
        advection = max(speed, 0.0) * (behind[n] - speed) - min(speed, 0.0) * (before[n] - speed)
        advection += max(cross, 0.0) * (left[n] - speed) - min(cross, 0.0) * (right[n] - speed)
        friction = _FRICTION * (abs(speed) + abs(cross) / 2) + _DAMPING * depth
        speed = (speed + advection + _GRAVITY * (here - there)) * depth / (depth + friction + 1e-9)
        is_open = (depth > _FILM) & (cover_a[n] == FREE) & (cover_b[n] == FREE)
        speed = min(max(speed, -_TOP_SPEED), _TOP_SPEED) * is_open  # an `if` would be slower
        new[n] = speed
        flux[n] = speed * min(max((here if speed > 0 else there) - sill, 0.0), _DEEPEST)


@compiled(
    "(float64[::1], float64[::1], int16[::1], float64[::1], float64[::1], float64[:, ::1], int64)"
)
def _flow(
    depths: Cells, sand: Cells, cover: Cover, across: Cells, down: Cells, work: Cells, stride: int
) -> float:
    """Run a tick's substeps, and return the volume that left over the right edge."""
    new_across, new_down, rightward, downward = work[0], work[1], work[2], work[3]
    inner, to_right, to_below = depths[stride:], rightward[stride:], downward[stride:]
    from_left = rightward[stride - 1 :]
    outflow = 0.0
    for _ in range(_SUBSTEPS):  # an even number, so the speeds end in the caller's arrays
        _accelerate(depths, sand, cover, across, down, new_across, rightward, 1, stride)
        _accelerate(depths, sand, cover, down, across, new_down, downward, stride, 1)
        across, new_across, down, new_down = new_across, across, new_down, down
        for n in range(len(inner)):
            inner[n] += from_left[n] - to_right[n] + downward[n] - to_below[n]
        for cell in range(stride - 1, len(depths), stride):
            outflow += depths[cell]
            depths[cell] = 0.0
    return outflow

"""The statics solver, which finds the bricks that stand. It runs in the worker process.

By Gauss's principle of least constraint, bodies at rest start with the accelerations that are
nearest to free fall among those that their contacts allow. That is a quadratic program. The bricks
that it leaves without acceleration stand, and its dual variables are the forces that hold them.
"""

import numpy as np

from ._contacts import Complexes, Floats
from ._rules import FRICTION

GROUND = -1
Body = tuple[float, float, float, float]  # x, y, weight in bricks, radius of gyration
# The body that is pushed, the one that pushes or GROUND, the normal, and the patch's two ends.
Patch = tuple[int, int, float, float, float, float, float, float]
# A patch's index; where the load passes it, from 0 to 1; the share of its friction that is unused.
Load = tuple[int, float, float]
Result = tuple[list[int], list[Load]]  # the bodies that fall, and the loads among the rest

_MOVES = 1e-4  # of g
_UNLOADED = 0.02  # of a brick's weight
_CONE = np.array([1 + 1j * FRICTION, 1 - 1j * FRICTION] * 2)  # its two edges, at each end


def solve_all(structures: list[tuple[list[Body], list[Patch]]]) -> list[Result]:
    return [solve(bodies, patches) for bodies, patches in structures]


def solve(bodies: list[Body], patches: list[Patch]) -> Result:
    """Solve repeatedly without the bodies that fall, since they may have been counterweights."""
    body, patch = np.array(bodies, float), np.array(patches, float).reshape(-1, 8)
    owners = patch[:, :2].astype(int)
    stands = np.ones(len(body) + 1, bool)  # the last is the ground
    while len(kept := np.flatnonzero(stands[owners].all(axis=1))):
        accelerations, forces = _solve_qp(body, patch[kept])
        falls = stands[:-1] & (accelerations > _MOVES)
        if not falls.any():
            return np.flatnonzero(~stands).tolist(), [
                (index, (c + d) / total, 1 - abs(a - b + c - d) / total)
                for index, (a, b, c, d) in zip(kept.tolist(), forces.tolist(), strict=True)
                if (total := a + b + c + d) > _UNLOADED
            ]
        stands[:-1] &= ~falls
    return list(range(len(body))), []


def _solve_qp(body: Floats, patch: Floats) -> tuple[Floats, Floats]:
    """Return each body's acceleration, and each patch's forces along its friction cones' edges."""
    # These imports are slow, and only the worker process needs them.
    import clarabel  # type: ignore[import-untyped]
    from scipy import sparse

    normals, starts, ends = np.ascontiguousarray(patch[:, 2:]).view(complex).T
    directions: Complexes = (normals[:, None] * _CONE).ravel()
    points: Complexes = np.column_stack([starts, starts, ends, ends]).ravel()
    rows, columns, values = [], [], []
    for side, sign in enumerate((1, -1)):
        owner = patch[:, side].astype(int).repeat(4)
        row = np.flatnonzero(owner != GROUND)
        owner, direction = owner[row], sign * directions[row]
        x, y, _, gyration = body[owner].T
        turning = ((points[row] - x - 1j * y).conj() * direction).imag / gyration
        rows += [row] * 3
        columns += [3 * owner + axis for axis in range(3)]
        values += [direction.real, direction.imag, turning]
    closing = sparse.csc_matrix(
        (-np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))),
        (len(directions), 3 * len(body)),
    )
    inertia = body[:, 2].repeat(3)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_abs = settings.tol_gap_rel = 1e-12  # accelerations err by its square root
    solution = clarabel.DefaultSolver(
        sparse.diags(inertia, format="csc"),
        -inertia * np.tile([0, 1, 0], len(body)),
        closing,
        np.zeros(len(directions)),
        [clarabel.NonnegativeConeT(len(directions))],
        settings,
    ).solve()
    accelerations = np.linalg.norm(np.reshape(solution.x, (-1, 3)), axis=1)
    return np.nan_to_num(accelerations, nan=1.0), np.reshape(solution.z, (-1, 4))

"""Fits the mapping to touches of known targets by least squares, and finds the outliers."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.optimize import least_squares

from shieldwall._geometry.motion import Ring, stretched, to_points
from shieldwall._protocol.frame import Points
from shieldwall_sensor._calibration.mapping import Mapping, gaussian_basis, project, undo_lens

_MIN_AREA = 0.02  # of the image, that the touches must span
_MIN_GAP = 3.0  # pixels between two touches
_MIN_FOR_LENS = 9  # points; fewer give only the perspective
# Regularisation, in millimetres of error for a unit of each lens parameter: centre (two), stretch
# and radial (two). It fixes the parameters that the touches do not determine.
_PRIOR = np.array([8.0, 8.0, 8.0, 0.1, 0.5])
_BUMP_WIDTH = 0.3
_BUMP_GAIN = 0.7  # bumps are used only if they cut the error at left-out points to this share


class FitError(ValueError):
    """No mapping can be fitted to the points. The message gives the reason."""


@dataclass(frozen=True)
class PointPairs:
    seen: Ring  # in the image, from 0 to 1
    targets: Ring  # on the table, from 0 to 1
    numbers: tuple[int, ...]  # the targets' numbers, as shown to the user
    image: tuple[int, int]  # pixels
    table: tuple[float, float]  # mm

    @property
    def tolerance(self) -> float:
        """The error, in millimetres, that a careful touch may have."""
        return max(4.0, 0.004 * math.hypot(*self.table))

    def errors(self, mapping: Mapping) -> Points:
        return np.abs(stretched(mapping(self.seen) - self.targets, self.table))

    def without(self, index: int) -> "PointPairs":
        seen, targets = np.delete(self.seen, index), np.delete(self.targets, index)
        numbers = self.numbers[:index] + self.numbers[index + 1 :]
        return PointPairs(seen, targets, numbers, self.image, self.table)


def fit(pairs: PointPairs, exact: bool = False) -> tuple[Mapping, Points]:
    """Return the mapping and each point's error in mm. With `exact` it passes through them all."""
    _check_spread(pairs)
    lens = _fit_lens(pairs)[0]
    mapping = _with_bumps(lens, pairs, exact)
    errors = pairs.errors(lens if exact else mapping)
    worst = int(pairs.errors(lens).argmax())
    if (miss := pairs.errors(lens)[worst]) > 6 * pairs.tolerance and not (
        exact and np.median(errors) < 6 * pairs.tolerance
    ):
        raise FitError(
            f"the points fit no camera's view of a flat surface (point {pairs.numbers[worst]} "
            f"is {miss:.0f} mm off)"
        )
    # The mapping must not fold: its determinant has one sign between any two points.
    between = np.add.outer(pairs.seen / 2, pairs.seen / 2).astype(complex).ravel()
    areas = mapping.determinant(between)
    if not (np.all(areas > 0) or np.all(areas < 0)):
        raise FitError("the points fold over each other, as if touched in the wrong order")
    return mapping, errors


def find_outliers(pairs: PointPairs) -> dict[int, float]:
    """Return the error in mm of each point that disagrees with the rest, by its number."""
    outliers: dict[int, float] = {}
    while len(pairs.seen) > _MIN_FOR_LENS + 1 and len(outliers) < 4:
        # A robust fit shows large errors. A small error at a corner pulls the fit towards it, so it
        # shows only in the studentised residual, which allows for the point's leverage.
        lens, jacobian = _fit_lens(pairs, robust=True)
        errors = pairs.errors(lens)
        leverage = np.einsum("ij,ji->i", jacobian, np.linalg.pinv(jacobian))[: 2 * len(errors)]
        studentised = errors**2 / np.maximum(1 - leverage.reshape(-1, 2).mean(axis=1), 0.02)
        trials = []
        for index in {int(errors.argmax()), *np.argsort(studentised)[-2:].tolist()}:
            all_errors = pairs.errors(_fit_lens(pairs.without(index), robust=True)[0])
            rest = np.delete(all_errors, index)
            trials.append((np.log1p(rest**2).sum(), index, all_errors[index], np.median(rest)))
        _, index, error, usual = min(trials)
        if error < max(pairs.tolerance, 4.5 * usual):
            break
        outliers[pairs.numbers[index]] = float(error)
        pairs = pairs.without(index)
    return outliers


def _check_spread(pairs: PointPairs) -> None:
    if len(pairs.seen) < 4:
        raise FitError(f"{len(pairs.seen)} points are too few")
    pixels = stretched(pairs.seen, pairs.image)
    close = np.abs(np.subtract.outer(pixels, pixels)) < _MIN_GAP
    if (group := close[close.sum(axis=1).argmax()]).sum() > 1:
        *others, last = (str(n) for n, same in zip(pairs.numbers, group, strict=True) if same)
        raise FitError(f"points {', '.join(others)} and {last} lie on one spot of the image")
    if shapely.MultiPoint(to_points(pairs.seen)).convex_hull.area < _MIN_AREA:
        raise FitError("the points lie along one line, or in one small part of the image")


def _fit_lens(pairs: PointPairs, robust: bool = False) -> tuple[Mapping, Points]:
    """Fit the lens and the perspective. Return the mapping and the Jacobian of its residuals."""
    wide, high = np.divide(pairs.image, math.hypot(*pairs.image) / 2)
    free = 5 if len(pairs.seen) >= _MIN_FOR_LENS else 0

    def lens(params: Points) -> tuple[tuple[float, float], ...]:
        x, y, squeeze, a, b = params[8:] if free else np.zeros(5)
        return (0.5 + x, 0.5 + y), (wide, high * math.exp(min(squeeze, 2))), (a, b)

    def residuals(params: Points) -> Points:
        centre, stretch, radial = lens(params)
        placed = project(undo_lens(pairs.seen, centre, stretch, radial), params[:8])
        errors = stretched(placed - pairs.targets, pairs.table)
        if robust:  # the Cauchy loss: a large error weighs little more than a small one
            sizes = np.abs(errors) / pairs.tolerance + 1e-9
            errors = errors * np.sqrt(np.log1p(sizes**2)) / sizes
        return np.concatenate([to_points(errors).ravel(), params[8:] * _PRIOR[:free]])

    # Try a few barrel distortions, and start from the one whose homography fits best.
    starts = []
    for barrel in (0.0, -0.15, -0.3, -0.5)[: 4 if free else 1]:
        flat = undo_lens(pairs.seen, (0.5, 0.5), (wide, high), (barrel, 0.0))
        method = cv2.LMEDS if robust else 0
        matrix = cv2.findHomography(to_points(flat), to_points(pairs.targets), method)[0]
        if matrix is not None and np.isfinite(matrix).all():
            starts.append(np.concatenate([matrix.ravel()[:8], [0, 0, 0, barrel, 0][:free]]))
    if not starts:
        raise FitError("the points lie along one line")
    start = min(starts, key=lambda params: float((residuals(params) ** 2).sum()))
    found = least_squares(residuals, start, method="lm", xtol=1e-6, ftol=1e-6, max_nfev=600)
    if not np.all(np.abs(found.x) < 1e4):
        raise FitError("the points fit no camera's view of a flat surface")
    centre, stretch, radial = lens(found.x)
    mapping = Mapping(centre=centre, stretch=stretch, radial=radial, perspective=tuple(found.x[:8]))
    return mapping, np.asarray(found.jac)


def _with_bumps(lens: Mapping, pairs: PointPairs, exact: bool) -> Mapping:
    """Add Gaussian radial basis functions for the local errors of a bent mirror or a projector."""
    places = lens(pairs.seen)
    left = pairs.targets - places
    width = min(_BUMP_WIDTH, 1.35 / math.sqrt(len(places)))
    heights = gaussian_basis(places, places, width)
    best, least = None, math.inf if exact else _BUMP_GAIN * float(np.linalg.norm(left))
    for stiffness in (1e-6,) if exact else (1.0, 0.1, 0.01):
        inverse = np.linalg.inv(heights + stiffness * np.eye(len(places)))
        shifts = inverse @ left
        if (left_out := float(np.linalg.norm(shifts / inverse.diagonal()))) < least:
            best, least = shifts, left_out
    if best is None:
        return lens
    bumps = tuple(zip(to_points(places).tolist(), to_points(best).tolist(), strict=True))
    return Mapping.model_validate(lens.model_dump() | {"bump_width": width, "bumps": bumps})

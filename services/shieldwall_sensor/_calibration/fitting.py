"""Finding the mapping from touches of known targets, and the touch that does not belong."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.optimize import least_squares

from shieldwall._geometry.motion import Ring, stretched, to_points
from shieldwall._protocol.frame import Points
from shieldwall_sensor._calibration.mapping import (
    Mapping,
    bump_heights,
    handedness,
    project,
    undo_lens,
)

_LEAST_AREA = 0.02  # of the image, that the touches must span
_LEAST_GAP = 3.0  # pixels between two touches
_FOR_LENS = 9  # points; fewer give only the perspective
# The price, in millimetres of error, of a unit of each of the lens's numbers: the centre's two, the
# stretch, and the two radial ones. It settles those that the touches leave open.
_PRIOR = np.array([8.0, 8.0, 8.0, 0.1, 0.5])
_BUMP_WIDTH = 0.3
_BUMP_GAIN = 0.7  # bumps are used only if they cut the error at left-out points to this share


class Degenerate(ValueError):
    """Touches from which no mapping follows. Its text is the reason."""


@dataclass(frozen=True)
class Touches:
    seen: Ring  # in the image, from 0 to 1
    targets: Ring  # on the table, from 0 to 1
    numbers: tuple[int, ...]  # by which the user knows them
    image: tuple[int, int]  # pixels
    table: tuple[float, float]  # mm

    @property
    def tolerance(self) -> float:
        """The millimetres by which a careful finger may miss."""
        return max(4.0, 0.004 * math.hypot(*self.table))

    def errors(self, mapping: Mapping) -> Points:
        return np.abs(stretched(mapping(self.seen) - self.targets, self.table))

    def without(self, index: int) -> "Touches":
        seen, targets = np.delete(self.seen, index), np.delete(self.targets, index)
        numbers = self.numbers[:index] + self.numbers[index + 1 :]
        return Touches(seen, targets, numbers, self.image, self.table)


def fit(touches: Touches, exact: bool = False) -> tuple[Mapping, Points]:
    """The mapping, and each touch's error in mm. With `exact` it passes through every touch."""
    _check_spread(touches)
    lens = _fit_lens(touches)[0]
    mapping = _with_bumps(lens, touches, exact)
    errors = touches.errors(lens if exact else mapping)
    worst = int(touches.errors(lens).argmax())
    if (miss := touches.errors(lens)[worst]) > 6 * touches.tolerance:
        raise Degenerate(
            f"the points fit no camera's view of a flat surface (point {touches.numbers[worst]} "
            f"is {miss:.0f} mm off)"
        )
    # Between any two touches, the image must lie the same way up.
    between = np.add.outer(touches.seen / 2, touches.seen / 2).astype(complex).ravel()
    areas = handedness(*mapping.slopes(between)[1:])
    if not (np.all(areas > 0) or np.all(areas < 0)):
        raise Degenerate("the points fold over each other, as if touched in the wrong order")
    return mapping, errors


def find_strays(touches: Touches) -> dict[int, float]:
    """The numbers of the touches that disagree with the rest, each with its error in mm."""
    strays: dict[int, float] = {}
    while len(touches.seen) > _FOR_LENS + 1 and len(strays) < 4:
        # Far misses stand out in a forgiving fit. A near miss at a corner drags the fit along, and
        # shows only against the share of its error that the fit could not have absorbed.
        lens, slopes = _fit_lens(touches, forgiving=True)
        errors = touches.errors(lens)
        pull = np.einsum("ij,ji->i", slopes, np.linalg.pinv(slopes))[: 2 * len(errors)]
        surprise = errors**2 / np.maximum(1 - pull.reshape(-1, 2).mean(axis=1), 0.02)
        trials = []
        for index in {int(errors.argmax()), *np.argsort(surprise)[-2:].tolist()}:
            all_errors = touches.errors(_fit_lens(touches.without(index), forgiving=True)[0])
            rest = np.delete(all_errors, index)
            trials.append((np.log1p(rest**2).sum(), index, all_errors[index], np.median(rest)))
        _, index, error, usual = min(trials)
        if error < max(touches.tolerance, 4.5 * usual):
            break
        strays[touches.numbers[index]] = float(error)
        touches = touches.without(index)
    return strays


def _check_spread(touches: Touches) -> None:
    if len(touches.seen) < 4:
        raise Degenerate(f"{len(touches.seen)} points are too few")
    pixels = stretched(touches.seen, touches.image)
    close = np.abs(np.subtract.outer(pixels, pixels)) < _LEAST_GAP
    if (group := close[close.sum(axis=1).argmax()]).sum() > 1:
        *others, last = (str(n) for n, same in zip(touches.numbers, group, strict=True) if same)
        raise Degenerate(f"points {', '.join(others)} and {last} lie on one spot of the image")
    if shapely.MultiPoint(to_points(touches.seen)).convex_hull.area < _LEAST_AREA:
        raise Degenerate("the points lie along one line, or in one small part of the image")


def _fit_lens(touches: Touches, forgiving: bool = False) -> tuple[Mapping, Points]:
    """The lens and the perspective, and how each error changes with each of their numbers."""
    wide, high = np.divide(touches.image, math.hypot(*touches.image) / 2)
    free = 5 if len(touches.seen) >= _FOR_LENS else 0

    def lens(numbers: Points) -> tuple[tuple[float, float], ...]:
        x, y, squeeze, a, b = numbers[8:] if free else np.zeros(5)
        return (0.5 + x, 0.5 + y), (wide, high * math.exp(min(squeeze, 2))), (a, b)

    def misses(numbers: Points) -> Points:
        centre, stretch, radial = lens(numbers)
        placed = project(undo_lens(touches.seen, centre, stretch, radial), numbers[:8])
        errors = stretched(placed - touches.targets, touches.table)
        if forgiving:  # a far miss weighs little more than a near one
            sizes = np.abs(errors) / touches.tolerance + 1e-9
            errors = errors * np.sqrt(np.log1p(sizes**2)) / sizes
        return np.concatenate([to_points(errors).ravel(), numbers[8:] * _PRIOR[:free]])

    # Start from whichever lens, of a few, lets the perspective explain the most.
    starts = []
    for barrel in (0.0, -0.15, -0.3, -0.5)[: 4 if free else 1]:
        flat = undo_lens(touches.seen, (0.5, 0.5), (wide, high), (barrel, 0.0))
        method = cv2.LMEDS if forgiving else 0
        matrix = cv2.findHomography(to_points(flat), to_points(touches.targets), method)[0]
        if matrix is not None and np.isfinite(matrix).all():
            starts.append(np.concatenate([matrix.ravel()[:8], [0, 0, 0, barrel, 0][:free]]))
    if not starts:
        raise Degenerate("the points lie along one line")
    start = min(starts, key=lambda numbers: float((misses(numbers) ** 2).sum()))
    found = least_squares(misses, start, method="lm", xtol=1e-6, ftol=1e-6, max_nfev=600)
    if not np.all(np.abs(found.x) < 1e4):
        raise Degenerate("the points fit no camera's view of a flat surface")
    centre, stretch, radial = lens(found.x)
    mapping = Mapping(centre=centre, stretch=stretch, radial=radial, perspective=tuple(found.x[:8]))
    return mapping, np.asarray(found.jac)


def _with_bumps(lens: Mapping, touches: Touches, exact: bool) -> Mapping:
    """A bent mirror or a projector's own lens leaves errors that neighbouring points share."""
    places = lens(touches.seen)
    left = touches.targets - places
    width = min(_BUMP_WIDTH, 1.35 / math.sqrt(len(places)))
    heights = bump_heights(places, places, width)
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

"""The shapes of hands and objects, from the network's mask."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from shieldwall._protocol.frame import MAX_HOLES, MAX_SHIELDS
from shieldwall_sensor._vision import encoding
from shieldwall_sensor._vision.arrays import Array, grow, quantile, shrink
from shieldwall_sensor._vision.detection.edges import MAX_POINTS, cross, refine, untangle
from shieldwall_sensor._vision.detection.tips import Tip
from shieldwall_sensor._vision.scale import Grid

# Lengths are in the pixels of the network's grid, where a fingertip's radius is about 3.
_LEAST_AREA, _SMALL_AREA, _LEAST_HOLE = 14, 85, 30
_BESIDE = 3.0  # by which a fingertip may lie outside its hand
_STRAIN = 0.035  # in one image
_CLEAR_SHADE = 8.0  # in units of the noise
_HAND = 100  # no hand is longer
_PRINT = 4  # pixels; a pale mark within a cover is print, and no hole, up to twice this width


@dataclass(slots=True, eq=False)
class Shape:
    grid: Grid
    polygon: Array  # float32 pairs in the grid's pixels, as OpenCV takes them
    holes: list[Array]
    area: float
    box: Sequence[int]  # left, top, width, height
    down: float  # the share of it that lies on the glass
    sharp: float  # the share of its edge that is a step in the image
    contrast: float  # in units of the noise; negative if it is of the other sign than fingers
    flow: Array | None = None  # each vertex's step since the last image, if that is known

    def moved(self, motion: Array) -> "Shape":
        """Return it after an affine movement."""
        polygon, *holes = (cv2.transform(r[None], motion)[0] for r in (self.polygon, *self.holes))
        measures = self.area, cv2.boundingRect(polygon), self.down, self.sharp, self.contrast
        # An affine movement is only roughly that of a thing that bends, so its flow is measured.
        (a, b, _), (c, d, _) = motion.tolist()
        rigid = abs(a - 1) + abs(d - 1) + abs(b + c) < _STRAIN
        return Shape(
            self.grid, polygon, holes, *measures, polygon - self.polygon if rigid else None
        )

    @property
    def is_small(self) -> bool:
        """No larger than a fingertip or its print may be."""
        return self.area < _SMALL_AREA

    @property
    def is_cut(self) -> bool:
        """By the border of the picture."""
        x, y, width, height = self.box
        return min(x, y, self.grid.size[0] - x - width, self.grid.size[1] - y - height) <= 2

    def is_like(self, other: "Shape") -> bool:
        """Return whether the two differ by no more than noise makes them."""
        if abs(self.area - other.area) > 0.06 * self.area or abs(self.down - other.down) > 0.15:
            return False
        if max(abs(a - b) for a, b in zip(self.box, other.box, strict=True)) > 1:
            return False
        depths = [self.depth_of(complex(*vertex)) for vertex in other.polygon[::3].tolist()]
        return len(self.holes) == len(other.holes) and sum(map(abs, depths)) < 0.25 * len(depths)

    def is_near(self, point: complex, margin: float) -> bool:
        """Return whether a point of the grid is within a margin around its box."""
        x, y, width, height = self.box
        across, down = point.real - x, point.imag - y
        return -margin < across < width + margin and -margin < down < height + margin

    def depth_of(self, point: complex) -> float:
        """Return how far inside the outline a point of the grid is; negative outside."""
        if not self.is_near(point, _BESIDE):
            return -math.inf
        return cv2.pointPolygonTest(self.polygon, (point.real, point.imag), True)

    def paint(self, mask: Array, scale: float, value: int = 1) -> None:
        points = ((self.polygon + 0.5) * (16 * scale) - 8).astype(np.int32)
        cv2.fillPoly(mask, [points], (value,), cv2.LINE_8, 4)


def owner_of(point: complex, shapes: list[Shape]) -> int | None:
    """Return the index of the shape that a fingertip at this point of the grid is part of."""
    depths = [shape.depth_of(point) for shape in shapes]
    return depths.index(max(depths)) if depths and max(depths) > -_BESIDE else None


def join(tips: list[Tip], shapes: list[Shape], grid: Grid) -> list[int | None]:
    """Return the index of each tip's shape, and weigh each tip without a pad by that shape.

    The network sees too little of a long thing to tell a ruler's end from a finger. But a hand
    with a finger out is never convex. A close-up has no room for the rest of the hand, so there a
    finger of a concave shape that reaches in from the border counts for more.
    """
    owners = [owner_of(grid.from_camera(tip.at), shapes) for tip in tips]
    for rank, (tip, owner) in enumerate(zip(tips, owners, strict=True)):
        if owner is None or tip.has_pad or (shape := shapes[owner]).is_small:
            continue
        convexity = shape.area / cv2.contourArea(cv2.convexHull(shape.polygon))
        if convexity > 0.92 and not tip.is_cut:
            tip.confidence /= 2
        elif tip.has_finger and owners.index(owner) == rank:
            on_glass = shape.down > 0.5 and not shape.holes
            tip.leads_hand = on_glass and shape.area > 500
            if on_glass and shape.is_cut and convexity < 0.8 and max(grid.size) < _HAND:
                tip.confidence **= 0.5
    return owners


def find_shapes(maps: Array, corner: complex, relief: Array, grid: Grid) -> list[Shape]:
    """Return the shapes, largest first. `maps` begin at `corner` of `relief`."""
    _, rows, columns = maps.shape
    field = np.empty((2 * rows, 2 * columns), np.float32)
    for place, plane in enumerate(maps[encoding.THING]):
        field[place // 2 :: 2, place % 2 :: 2] = plane
    left, top = int(corner.real), int(corner.imag)
    relief = relief[top : top + 2 * rows, left : left + 2 * columns]
    mask = (field > 0).view(np.uint8)
    judged = mask[::2, ::2].copy()
    things = _contours(mask, relief)
    if len(things) > 1 and _join_dark_parts(mask, relief, [rings[0] for rings in things]):
        things = _contours(mask, relief)
    if covers := [rings[0] for rings in things if _is_cover(rings[0])]:
        _mend_covers(mask, relief, covers)
        things = _contours(mask, relief)
    if not things:
        return []
    refined = refine([ring for rings in things for ring in rings], field, relief, corner)
    edges, crossed = iter(refined), cross([ring for ring, _ in refined if len(ring) >= 3])
    on_glass, shapes = (maps[encoding.DOWN] > -0.5).view(np.uint8), list[Shape]()
    for contour, *holes in things:
        (polygon, steps), *inner = islice(edges, 1 + len(holes))
        if len(polygon) < 3 or any(_covers(shape, polygon[0]) for shape in shapes):
            continue
        window, inside = _inside(contour)
        inside &= judged[window]
        levels = relief[::2, ::2][window][inside.view(bool)]
        if not len(levels):
            continue
        levels.sort()
        low, high = levels.item(len(levels) // 4), levels.item(3 * len(levels) // 4)
        contrast = high if high > -low else low
        down = cv2.mean(on_glass[window], inside)[0]
        sharp = int(np.count_nonzero(steps > max(0.15 * abs(contrast), 4.5))) / max(len(steps), 1)
        rings = [polygon, *(ring for ring, _ in inner if len(ring) >= 3)]
        if rings := untangle(rings) if crossed else rings:
            area, box = cv2.contourArea(rings[0]), cv2.boundingRect(rings[0])
            shapes.append(Shape(grid, rings[0], rings[1:], area, box, down, sharp, contrast))
    return shapes


def _contours(mask: Array, relief: Array) -> list[list[Array]]:
    """Return each thing's contour followed by those of its holes, the largest thing first."""
    contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parents = tree[0, :, 3].tolist() if contours else []
    areas = {n: cv2.contourArea(c) for n, c in enumerate(contours) if parents[n] < 0}
    things = {n: [contours[n]] for n in sorted(areas, key=lambda n: -areas[n])[:MAX_SHIELDS]}
    for ring, parent in zip(contours, parents, strict=True):
        if parent in things and len(things[parent]) <= MAX_HOLES and _is_hole(ring, relief):
            things[parent].append(ring)
    kept, room = [], MAX_POINTS
    for index, rings in things.items():
        if areas[index] >= _LEAST_AREA and (size := sum(len(r) + 20 for r in rings)) <= room:
            kept.append(rings)
            room -= size
    return kept


def _join_dark_parts(mask: Array, relief: Array, contours: list[Array]) -> bool:
    """Join each small dark part, such as a pen's cap, to a bright thing that it touches.

    Between the two the image passes through the table's own level, so the mask may have a gap.
    Return whether anything was joined.
    """
    joined = False
    for contour in contours[1:]:
        x, y, width, height = cv2.boundingRect(contour)
        if relief.item(y + height // 2, x + width // 2) > -_CLEAR_SHADE:
            continue
        if cv2.contourArea(contour) < _SMALL_AREA:
            window = np.s_[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4]
            part, levels = mask[window], relief[window]
            seam = grow(part & (levels > _CLEAR_SHADE), 2) & grow(
                part & (levels < -_CLEAR_SHADE), 2
            )
            seam &= shrink(grow(part, 2), 2)
            joined |= bool(seam.any())
            part |= seam
    return joined


def _is_cover(contour: Array) -> bool:
    _, _, width, height = cv2.boundingRect(contour)
    return max(width, height) > _HAND or cv2.contourArea(contour) > _HAND**2 / 4


def _mend_covers(mask: Array, relief: Array, covers: list[Array]) -> None:
    """Remove the bare table from covers, and add what they shut in where the table does not show.

    The network sees too little of a large cover to know its middle from a change of light.
    """
    smooth = cv2.blur(relief, (3, 3))
    # A faint shadow beside a dark object is no part of it.
    dark = smooth < np.minimum(0.45 * shrink(cv2.blur(smooth, (7, 7)), 12), -2.5)
    kept = mask & ((smooth > 2.5) | dark | (cv2.fillPoly(np.zeros_like(mask), covers, (1,)) == 0))
    outlines, _ = cv2.findContours(kept, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    mask &= shrink(grow(kept, _PRINT), _PRINT) & cv2.fillPoly(np.zeros_like(mask), outlines, (1,))
    count, labels = cv2.connectedComponents(mask ^ 1, connectivity=4)
    if count > 2 or mask[0].all() or mask[-1].all() or mask[:, 0].all() or mask[:, -1].all():
        clear = np.bincount(labels[::2, ::2].ravel(), (np.abs(relief[::2, ::2]) > 6).ravel(), count)
        hidden = clear >= 0.9 * np.bincount(labels[::2, ::2].ravel(), None, count)
        mask |= hidden[np.asarray(labels, np.int32)]


def _covers(shape: Shape, vertex: Array) -> bool:
    """An island of print is part of the thing around it; what lies in a hole is not."""
    x, y = vertex.tolist()
    return shape.depth_of(complex(x, y)) > 1 and not any(
        cv2.pointPolygonTest(hole, (x, y), False) > 0 for hole in shape.holes
    )


def _inside(contour: Array) -> tuple[tuple[slice, slice], Array]:
    """Return a window of the half-size maps, and the contour's mask in it."""
    halved = contour >> 1
    x, y, width, height = cv2.boundingRect(halved)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [halved], (1,), offset=(-x, -y))
    return np.s_[y : y + height, x : x + width], mask


def _is_hole(ring: Array, relief: Array) -> bool:
    """The table shows through a hole; print and screens merely reflect less."""
    if cv2.contourArea(ring) < _LEAST_HOLE:
        return False
    window, inside = _inside(ring)
    rim = quantile(np.abs(relief[ring[:, 0, 1], ring[:, 0, 0]]), 0.5)
    return quantile(np.abs(relief[::2, ::2][window][inside > 0]), 0.2) < max(0.3 * rim, 2)

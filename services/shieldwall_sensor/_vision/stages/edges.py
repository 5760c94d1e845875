"""Refines pixel contours to sub-pixel edges, and tracks those edges into the next image."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from shieldwall_sensor._vision.stages.arrays import Array, quantile, sample

_SOFT = 0.3  # share of the steepest edge step, below which a part is above the glass
_STUMP = 3.0  # fingertip radii that are left of a limb in the air
_STRIDE = 0.5  # spans by which a point may move in one round
_ROUNDS = 2
_NEIGHBOUR_WEIGHTS = np.array([0.3, 0.4, 0.3], np.complex64)
_DRIFT_GAIN = 1.6  # points move only across their edge, so their mean shows about half of a shift
_MAX_UNCONVERGED = 2  # points that may be short of their level after the last round
_STRETCHES = re.compile(b"\x01+")


@dataclass(slots=True, eq=False)
class PixelContour:
    pixels: Array  # as OpenCV finds them
    level: float
    contrast: float


@dataclass(slots=True, eq=False)
class Edge:
    """Points along an outline, about two pixels apart."""

    points: Array
    probes: Array  # three rows of points: inside, on and outside the edge
    span: float  # pixels from the first row to the last
    steps: Array  # how far the field falls from the first row to the last
    inside_image: Array | None  # which points are not on the border of the image; None if all


@dataclass(slots=True, eq=False)
class Edges:
    """All the edges of a layer, concatenated into shared arrays."""

    rings: list[slice]
    points: Array
    probes: Array
    span: int
    steps: Array
    inside_image: Array | None
    levels: Array  # of the field, at the middle probes
    outward: Array  # a span long; 0 for a point that is not to move
    least: Array  # the step that is assumed where the true one is too small to go by
    starts: Array  # of the rings, with what is repeated of them
    lengths: Array
    drift_gain: Array  # for each ring, what turns the sum of its steps into a shift of the whole

    def split(self) -> list[Edge]:
        points, probes, steps, inside_image = (
            self.points,
            self.probes,
            self.steps,
            self.inside_image,
        )
        return [
            Edge(
                points[r],
                probes[:, r],
                self.span,
                steps[r],
                None if inside_image is None else inside_image[r],
            )
            for r in self.rings
        ]

    def follow(self, field: Array, offset: complex, drifts: Array) -> bool:
        """Move each point to its level in the next image's `field`; return False on failure.

        `offset` is how far the last field's corner lies from this one's. `drifts` are how far each
        ring is expected to have moved; they are corrected in place.
        """
        carried = drifts.repeat(self.lengths)
        if self.inside_image is not None:
            carried *= self.inside_image
        if offset:
            carried += offset
        probes, points = self.probes + carried, self.points + carried
        for _ in range(_ROUNDS):
            values = sample(field, probes)
            steps = values[0] - values[2]
            wanted = (values[1] - self.levels) / np.maximum(steps, self.least)
            shift = np.minimum(np.maximum(wanted, -_STRIDE), _STRIDE)
            # Neighbours move together, or they would cross where the edge turns sharply.
            step = np.correlate(self.outward * shift, _NEIGHBOUR_WEIGHTS, "same")
            probes += step
            points += step
            drifts += np.add.reduceat(step, self.starts) * self.drift_gain
            if np.count_nonzero(wanted - shift) <= _MAX_UNCONVERGED:
                self.points, self.probes, self.steps = points, probes, steps
                return True
        drifts *= 0.7  # so that a wrong guess does not last
        return False


def refine(contours: list[PixelContour], field: Array, radius: float, at_border: bool) -> Edges:
    """Move each contour onto its level in `field`, and smooth it where it is noisy."""
    reach, span = max(round(2 * radius), 5), max(round(0.7 * radius), 3)
    # The rings are laid end to end, each with enough of itself repeated for a filter to run over.
    counts = [(len(contour.pixels) + 1) // 2 for contour in contours]
    lengths = [count + 2 * reach + 2 for count in counts]
    laid = [
        contour.pixels.take(np.arange(-2 * reach - 2, 2 * (count + reach) + 2), 0, mode="wrap")
        for contour, count in zip(contours, counts, strict=True)
    ]
    pairs = np.concatenate([laid[0][:2], *laid, laid[0][:2]], dtype=np.float32)
    pixels = pairs.view(np.complex64).ravel()
    rings, start = [], reach + 1
    for count, length in zip(counts, lengths, strict=True):
        rings.append(slice(start, start + count))
        start += length

    points = (pixels[1:-3:2] + pixels[3:-1:2]) * 0.5
    across = _across(span) * np.sign(pixels[4::2] - pixels[:-4:2])
    probes = points + across
    inside, middle, outside = sample(field, probes)
    steps = inside - outside
    bests = [
        max(quantile(steps[ring], 0.85), 0.55 * contour.contrast)
        for contour, ring in zip(contours, rings, strict=True)
    ]
    measures = [[c.level for c in contours], bests]
    level, best = np.array(measures, np.float32).repeat(lengths, axis=1)
    outward = across[2]
    shift = (middle - level) / np.maximum(steps * 0.5, 0.125 * best)
    points += outward * np.minimum(np.maximum(shift, -0.3), 0.6)

    steepness = steps / best
    smoothed = np.correlate(steepness, _smoothing_kernel(reach), "same")
    soft = (smoothed < _SOFT).tobytes()
    inside_image = None
    if at_border:  # the image's border is a straight cut, which must not be smoothed
        (height, width), x, y = field.shape, probes[2].real, probes[2].imag
        inside_image = (np.minimum(x, y) > -0.5) & (x < width - 0.5) & (y < height - 0.5)
        smoothed = np.correlate(
            np.where(inside_image, steepness, 2), _smoothing_kernel(reach), "same"
        )
        outward = outward * inside_image
    smoothing = np.minimum(np.maximum(1.7 - 2.2 * smoothed, 0), 1)
    for ring, count in zip(rings, counts, strict=True):
        if count < 4 * reach:
            smoothing[ring] = 0
    points += (np.correlate(points, _smoothing_kernel(reach), "same") - points) * smoothing
    # A blurred edge is mostly noise, so it goes along with the rest of its ring.
    course = middle, 2 * outward, best * (0.5 + 1.5 * smoothing)
    starts, sizes = np.array([[ring.start - reach - 1 for ring in rings], lengths])
    layout = starts, sizes, (_DRIFT_GAIN / sizes).astype(np.float32)
    edges = Edges(rings, points, probes, span, steps, inside_image, *course, *layout)
    for ring, edge in zip(rings, edges.split(), strict=True):
        if len(edge.points) >= 4 * reach:
            _shorten_limbs(edge, soft[ring], radius)
    return edges


def _shorten_limbs(edge: Edge, soft: bytes, radius: float) -> None:
    """Shrink each blurred part of an outline, such as a forearm, towards its base line."""
    first, least = max(soft.find(0), 0), 3 * radius
    for stretch in _STRETCHES.finditer(soft[first:] + soft[:first]):
        if stretch.end() - stretch.start() <= least:
            continue
        begin, count = (first + stretch.start() - 1) % len(soft), len(stretch[0]) + 2
        places: slice | Array = slice(begin, begin + count)
        if begin + count > len(soft):
            places = np.arange(begin, begin + count) % len(soft)
        if edge.inside_image is not None and np.count_nonzero(edge.inside_image[places]) <= least:
            continue
        limb = edge.points[places]
        start, end = limb.item(0), limb.item(-1)
        # A wide base, as of a whole palm, carries a longer stump.
        stump = max(_STUMP * radius, 0.4 * abs(end - start))
        bulge = limb.item(count // 2) - (start + end) / 2
        outward = (bulge * (end - start).conjugate()).imag > 0  # not a hollow between fingers
        if outward and abs(bulge) > stump:
            chord = start + (end - start) / (count - 1) * np.arange(count)
            edge.points[places] = chord + (limb - chord) * (stump / abs(bulge))


@cache
def _across(span: int) -> Array:
    """Return the offsets of three samples across an edge that runs along +x, inside first."""
    return np.array([[-0.5j * span], [0], [0.5j * span]], np.complex64)


@cache
def _smoothing_kernel(reach: int) -> Array:
    return (np.hanning(2 * reach + 3)[1:-1] / (reach + 1)).astype(np.float32)

"""The compiled geometry, against pymunk's and shapely's."""

import numpy as np
import pymunk
import pytest
import shapely

from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import mug, open_hand
from shieldwall_server._compiled import compile_pending
from shieldwall_server._manipulation.footprint import footprint_of
from shieldwall_server._manipulation.geometry import are_inside, distance_to_shapes, sides_of


@pytest.fixture
def points():
    compile_pending()
    return np.random.default_rng(0).uniform(-90, 90, (400, 2)) @ (1, 1j)


@pytest.mark.parametrize("shape", [open_hand(), mug()], ids=["hand", "mug"])
def test_points_are_inside_an_outline_but_not_its_holes(points, shape):
    polygon = shapely.Polygon(to_points(shape.outline), [to_points(hole) for hole in shape.holes])
    inside = are_inside(sides_of([shape.outline, *shape.holes]), points, 1, 0)
    assert inside.tolist() == shapely.contains_xy(polygon, points.real, points.imag).tolist()


def test_the_signed_distance_to_a_bodys_shapes_is_pymunks(points):
    body = pymunk.Body()
    shapes = [
        pymunk.Circle(body, 20, (-40, 30)),
        pymunk.Segment(body, (-60, -50), (10, -30), 8),
        pymunk.Poly(body, [(0, -40), (70, 0), (60, 50), (10, 40)], radius=3),
    ]
    for shape in shapes:
        shape.cache_bb()
    for point in points.tolist():
        expected = min(shape.point_query((point.real, point.imag)).distance for shape in shapes)
        assert distance_to_shapes(footprint_of(shapes).edges, point) == pytest.approx(expected)


@pytest.mark.parametrize("rounding", [0, 2, 9])
@pytest.mark.parametrize(
    "corners",
    [
        [(-60, -40), (60, -40), (60, 40), (-60, 40)],
        [(-60, -2), (60, -2), (60, 2), (-60, 2)],
        [(-70, 0), (60, -9), (61, -8), (60, 12)],
        None,
    ],
    ids=["box", "thin", "sharp", "disc"],
)
def test_samples_lie_in_a_shape_and_near_to_all_of_it(points, corners, rounding):
    shape = pymunk.Poly(None, corners, radius=rounding) if corners else pymunk.Circle(None, 30)
    footprint = footprint_of([shape])
    assert all(distance_to_shapes(footprint.edges, at) < 0.02 for at in footprint.samples)
    deep = [at for at in points if distance_to_shapes(footprint.edges, at) < -4]
    assert all(np.abs(footprint.samples - at).min() < 14 for at in deep)

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._geometry.motion import pair
from shieldwall._geometry.silhouettes import mug, open_hand, ruler
from shieldwall_server.api import App, Vec2d
from shieldwall_server.testing import Table
from support.firing_range import MIDDLE, open_range, play


@given(st.integers(0, 2**32))
def test_a_cast_meets_a_shield_where_shapely_says_that_it_does(seed):
    random, simulation = np.random.default_rng(seed), open_range()

    def somewhere(reach):
        return MIDDLE + complex(*random.uniform(-reach, reach, 2))

    poses = [
        (shape, somewhere(120), random.uniform(0, 7))
        for shape in (open_hand(), ruler(300, 4), mug())
    ]
    play(
        simulation, 3, lambda t: [shape.placed(at + 300 * t, to + 3 * t) for shape, at, to in poses]
    )
    world = simulation.run.world
    polygons = {shield: shapely.Polygon(shield.outline) for shield in world.shields}
    for radius in (0, *random.uniform(0, 15, 9)):
        start, end = pair(somewhere(200)), pair(somewhere(200))
        near = {
            s: p.distance(shapely.LineString([start, end])) <= radius for s, p in polygons.items()
        }
        assert near == {shield: shield.is_near(start, end, radius) for shield in polygons}
        assert world.shields_near(start, end, radius) == [s for s in polygons if near[s]]
        hit = world.cast(start, end, radius)
        assert bool(hit) == any(near.values())
        if hit and hit.share:
            before = shapely.LineString([start, hit.position])
            assert min(p.distance(before) for p in polygons.values()) == pytest.approx(
                radius, abs=1e-6
            )
            surface = shapely.Point(hit.position - hit.normal * radius)
            assert polygons[hit.shield].distance(surface) < 1e-6


def test_a_cast_passes_a_hollow_shield():
    simulation = open_range()
    play(simulation, 1, lambda t: [ruler(300, 4).placed(MIDDLE, 0)])
    world = simulation.run.world
    hit = world.cast((442, 147), (442, 347))
    assert (hit.share, *hit.normal) == pytest.approx((0.5, 0, -1), abs=1e-3)
    world.shields[0].solid = False
    assert world.cast((442, 147), (442, 347)) is None


@pytest.mark.parametrize("at", [(200, 300), (443.7, 121.3)])
def test_a_ray_through_a_vertex_meets_the_near_side(at):
    table = Table(App)
    table.press(*at)
    centre = table.world.touches[0].position
    for vertex in table.world.shields[0].outline:
        hit = table.world.cast(centre + (Vec2d(*vertex) - centre) * 40, centre)
        assert hit.position == pytest.approx(tuple(vertex), abs=1e-6)


@pytest.mark.parametrize("query", ["cast", "shields_near"])
@pytest.mark.parametrize(
    "arguments", [(None, 5), (5, 5), ((1, 2), None), ((1, 2), "5"), ((1, np.nan), 5), ((1, 2), -5)]
)
def test_a_query_that_is_no_line_with_a_radius_is_refused(query, arguments):
    with pytest.raises(ValueError, match="two finite points"):
        getattr(Table(App).world, query)((0, 0), *arguments)

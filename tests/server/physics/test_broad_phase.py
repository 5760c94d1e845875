"""A few balls and many are swept by different code, which must agree."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import mug, open_hand, ruler
from shieldwall_server._internals import internals
from shieldwall_server._physics.broad_phase import all_at_once, one_by_one
from shieldwall_server._physics.time_of_impact import sweep
from support.firing_range import MIDDLE, frame_of, open_range

BALLS = 60


def scatter(random, reach, count=None):
    return random.uniform(-reach, reach, count) + 1j * random.uniform(-reach, reach, count)


def scene(seed, substeps, moving):
    """Shields that overlap, among balls of which some rest and some bend in mid-tick."""
    random, simulation = np.random.default_rng(seed), open_range()
    places, angles = MIDDLE + scatter(random, 120, 3), random.uniform(0, 7, 3)
    for tick in range(2):
        poses = zip((open_hand(), ruler(300, 4), mug()), places, angles, strict=True)
        simulation.step([frame_of(tick, *(shape.placed(at, to) for shape, at, to in poses))])
        places, angles = places + moving * scatter(random, 15, 3), angles + moving * 0.1
    velocities = [scatter(random, 1500, BALLS) * (random.random(BALLS) < 0.9)]
    positions = [MIDDLE + scatter(random, 200, BALLS)]
    for _ in range(substeps):
        positions.append(positions[-1] + velocities[-1] / 60 / substeps)
        velocities.append(velocities[-1] * np.where(random.random(BALLS) < 0.2, 1j, 1))
    radii = random.uniform(3, 15, BALLS).tolist()
    return (
        np.stack([positions, velocities], axis=2),
        radii,
        [*map(internals, simulation.run.world.shields)],
    )


@given(st.integers(0, 2**32), st.integers(1, 4), st.booleans())
def test_both_ways_find_the_same_impacts_and_penetrations(seed, substeps, moving):
    samples, radii, shields = scene(seed, substeps, moving)

    def found(way):
        impacts, penetrations = sweep(way(samples, radii, shields), radii, shields)
        rows = [(n, i.shield, i.substeps, i.place, i.normal) for n, i in impacts.items()]
        rows += [(n, b.shield, -1, b.exit_point, 0) for n, b in penetrations.items()]
        return np.array(sorted(rows))

    assert found(one_by_one) == pytest.approx(found(all_at_once), abs=1e-4)


@pytest.mark.parametrize("way", [one_by_one, all_at_once])
@given(st.integers(0, 2**32))
def test_a_ball_meets_a_shield_when_shapely_says_that_its_path_does(way, seed):
    samples, radii, shields = scene(seed, 3, moving=False)
    solid = shapely.union_all(
        [shapely.Polygon(shield.placed(shield.contour.ring)) for shield in shields]
    )
    impacts, penetrations = sweep(way(samples, radii, shields), radii, shields)
    for ball, radius in enumerate(radii):
        path = to_points(samples[:, ball, 0])
        gap = solid.distance(shapely.Point(path[0]))
        assert (ball in penetrations) == (gap < radius / 2)
        if gap > radius:
            assert (ball in impacts) == (solid.distance(shapely.LineString(path)) < radius)
        if gap > radius and (impact := impacts.get(ball)):
            place = impact.place + shields[impact.shield].centre
            assert solid.distance(shapely.Point(place.real, place.imag)) == pytest.approx(radius)

"""The compiled geometry, against plain sets of cells and against shapely."""

import numpy as np
import pytest
import shapely

from shieldwall_apps.sketch._model import curves, run_length
from shieldwall_apps.sketch._model.points import to_points
from shieldwall_server._compiled import compile_pending


@pytest.fixture(params=range(5))
def paths(request):
    compile_pending()
    random = np.random.default_rng(request.param)
    steps = random.normal(0, 4, (25, 8, 2)) @ (1, 1j)
    return list(steps.cumsum(axis=1) + random.uniform(-60, 60, (25, 1, 2)) @ (1, 1j))


def cells(runs):
    return {cell for span in zip(*run_length.unpack(runs), strict=True) for cell in range(*span)}


def test_a_traced_line_covers_its_ink_and_nothing_beyond_the_margin(paths):
    path, found = paths[0], cells(run_length.trace(paths[0], 3.0))
    xs, ys = (axis.ravel() for axis in np.mgrid[-110:110, -110:110])
    distances = shapely.distance(shapely.points(xs, ys), shapely.LineString(to_points(path)))
    numbers = ys * run_length.SPAN + xs
    assert set(numbers[distances < 1.8]) <= found
    assert found <= set(numbers[distances <= 1.5 + run_length.MARGIN])


def test_unions_overlaps_and_components_agree_with_sets_of_cells(paths, monkeypatch):
    monkeypatch.setattr(run_length, "_BATCH", 100)
    parts = [run_length.trace(path, 1.6) for path in paths]
    sets, expected = [cells(part) for part in parts], list(range(len(parts)))
    for one, other in np.ndindex(len(parts), len(parts)):
        assert run_length.overlap(parts[one], parts[other]) == bool(sets[one] & sets[other])
        if sets[one] & sets[other]:
            low, high = sorted((expected[one], expected[other]))
            expected = [low if label == high else label for label in expected]
    assert run_length.components(parts, []) == expected
    assert cells(run_length.union(parts)) == set.union(*sets)


def test_simplification_keeps_the_points_that_shapely_keeps(paths):
    for path in paths:
        expected = shapely.LineString(to_points(path)).simplify(2.0, preserve_topology=False)
        assert to_points(curves.simplified(path, 2.0)).tolist() == [*map(list, expected.coords)]


@pytest.mark.parametrize("step", [1.5, 4, 20])
def test_a_growing_curve_stays_on_the_curve_of_all_its_samples(step):
    compile_pending()
    random, growing, samples, heading = np.random.default_rng(0), curves.GrowingCurve(), [0j], 0
    for _ in range(80):
        heading += random.normal(0, 0.6)
        if len(samples) > 1 and random.random() < 0.2:
            samples.pop()
        samples.append(samples[-1] + step * np.exp(1j * heading))
        shown, whole = growing.along(samples), curves.smooth(samples)
        lines = [shapely.LineString(to_points(line)) for line in (shown, whole)]
        assert shapely.hausdorff_distance(*lines) < 0.08
        assert (shown[0], shown[-1]) == (samples[0], samples[-1])

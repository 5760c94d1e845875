import cmath

import numpy as np
import pytest

from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import disc
from shieldwall_server.testing import Table
from support.rivers import assert_conserved, at, bed_at, depths, places, put_ruler, river

CAMERA = {"rate": 30, "jitter": 0.5}


def water_beyond(table, ruler):
    """Return the depths that lie on the ruler's right-hand side, added up."""
    sides = ((places(table) - complex(ruler.x, ruler.y)) * cmath.rect(1, -ruler.angle)).real
    return depths(table)[sides > 8].sum() + table.app.status()["outflow_ml"]


@pytest.mark.parametrize("size", [(560, 350), (350, 560), (3000, 1700), (1700, 3000)])
def test_the_river_crosses_any_table_from_left_to_right(size):
    table = river(8, size=size)
    assert table.app.status()["outflow_ml"] > 0
    assert 0.05 < np.mean(depths(table) > 0.5) < 0.5
    assert_conserved(table)


def test_the_default_table_has_cells_of_at_most_3_5_mm():
    assert Table("river").app.status()["cell_mm"] <= 3.5


@pytest.mark.parametrize(("angle", "source"), [(0, {}), (0.6, CAMERA)])
def test_no_water_passes_a_still_ruler(angle, source):
    table = river(**source)
    ruler = put_ruler(table, 330, 249, angle=angle)
    table.wait(6)
    assert at(table, depths(table), 230, bed_at(table, 230)) > 15
    assert water_beyond(table, ruler) == 0
    assert_conserved(table)


@pytest.mark.parametrize("source", [{}, CAMERA])
def test_no_water_passes_a_ruler_that_moves_and_turns_at_any_speed(source):
    table, random = river(**source), np.random.default_rng(3)
    ruler = put_ruler(table, 400, 249)
    table.wait(3)
    for seconds in (1, 0.05, 0.3, 0.02, 0.6, 0.1) * 2:
        ruler.move(random.uniform(260, 600), 249, seconds, angle=random.uniform(-0.4, 0.4))
        table.wait(0.1)
        assert water_beyond(table, ruler) == 0
    assert_conserved(table)


def test_no_water_passes_a_ruler_that_takes_turns_with_a_crowd_of_moving_objects():
    table, random = river(), np.random.default_rng(3)
    others = [table.put([(-5, -5), (5, -5), (0, 5)], 700, 20 + 15 * n) for n in range(31)]
    ruler = put_ruler(table, 400, 249)
    table.wait(3)
    for seconds in (0.5, 0.05, 0.3, 0.02, 0.1) * 2:
        for other in others:
            other.glide(1560 - other.x, other.y, 0.6)
        ruler.move(random.uniform(260, 600), 249, seconds, angle=random.uniform(-0.4, 0.4))
        table.wait(0.1)
        assert water_beyond(table, ruler) == 0
    assert_conserved(table)


def test_a_moving_hand_is_followed_in_every_tick_among_resting_objects():
    table = river()
    for n in range(25):
        table.put([(-5, -5), (5, -5), (0, 5)], 800, 20 + 15 * n)
    table.put_hand(200, 249).glide(600, 249, 1)
    table.step(10)
    for _ in range(20):
        table.step()
        assert (table.app._dams.cover != table.app._dams.cover_before).any()


def test_a_dam_fills_a_lake_that_spills_and_then_drains():
    table = river(9)
    before = table.app.status()["water_ml"]
    ruler = put_ruler(table, 780, bed_at(table, 780), length=200)
    table.wait(12)
    full = table.app.status()
    table.wait(1)
    assert full["water_ml"] > 1.3 * before
    assert table.app.status()["outflow_ml"] > full["outflow_ml"] + 10
    ruler.lift()
    table.wait(10)
    assert table.app.status()["water_ml"] < 1.15 * before


def test_the_spring_stops_when_a_wall_leaves_its_water_no_way_out():
    table = river()
    put_ruler(table, 220, 249)
    table.wait(10)
    assert table.app._water.spring_flow < 0.05


def test_a_ring_carries_its_water_over_dry_land():
    table = river(5, {"boats": 0})
    y = bed_at(table, 300)
    ring = table.put(to_points(disc(50).outline), 300, y, holes=[to_points(disc(42).outline)])
    ring.move(300, 60, 1.5)
    assert depths(table)[np.abs(places(table) - (300 + 60j)) < 45].sum() > 300


def test_water_is_conserved_under_hands_that_trap_it_and_leave_the_table():
    table, random = river(4, **CAMERA), np.random.default_rng(0)
    things = [table.put_hand(100 * n, 249) for n in range(8)] + [table.press(0, 0)]
    for _ in range(8):
        for thing in things:
            thing.glide(random.uniform(-150, 1000), random.uniform(-150, 650), 0.3)
        table.wait(0.3)
        assert_conserved(table)


def test_the_same_input_gives_the_same_run():
    def play():
        table = river(1, seed=5, **CAMERA)
        table.put_hand(200, 400).move(260, 200, 0.5)
        table.press(100, 250).move(400, 100, 0.5)
        return table._simulation.run.digest(), depths(table).tobytes()

    assert play() == play()

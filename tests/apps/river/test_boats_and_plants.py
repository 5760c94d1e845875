import numpy as np

from shieldwall._protocol.snapshot import encode_snapshot
from shieldwall_server.testing import Table, Thing
from support.rivers import at, bed_at, depths, put_ruler, river


def test_a_tap_on_water_launches_a_boat_that_the_current_carries_off_the_table():
    table = river(8, {"boats": 0})
    table.tap(400, 20)
    assert not table.entities("boat")
    table.tap(200, bed_at(table, 200))
    (boat,) = table.entities("boat")
    for _ in range(20):
        table.wait(1)
        if not boat.alive:
            break
    assert not boat.alive
    assert boat.position.x > 800


def test_taps_in_one_tick_launch_their_boats_one_after_another():
    table, counts = river(3, {"boats": 0}), []
    for x in (100, 150, 200):
        Thing(table, (x, bed_at(table, x)), None, None, "test")
    table.step()
    table._things.clear()
    for _ in range(4):
        table.step()
        counts.append(len(table.entities("boat")))
    assert counts == [1, 2, 3, 3]


def test_a_ruler_stops_the_boats():
    table = river(3, {"boats": 2})
    put_ruler(table, 400, bed_at(table, 400), length=250)
    table.wait(4)
    assert [100 < boat.position.x < 400 for boat in table.entities("boat")] == [True, True]


def test_any_number_of_taps_leaves_twelve_boats():
    table = river(3)
    for n in range(30):
        table.tap(100 + 4 * n, bed_at(table, 100 + 4 * n))
    table.wait(0.5)
    assert len(table.entities("boat")) == 12


def test_the_ball_rolls_downhill():
    table = river(rules={"spring": 0})
    (ball,) = table.entities("ball")
    start = at(table, table.app._sand.heights, *ball.position)
    table.wait(3)
    assert at(table, table.app._sand.heights, *ball.position) < start - 1


def test_trees_grow_beside_the_water_and_fall_where_a_finger_digs():
    table = river(14)
    trees = table.entities("tree")
    assert len(trees) > 3
    assert np.mean([at(table, depths(table), *tree.position) < 1 for tree in trees]) > 0.8
    tree = min(trees, key=lambda tree: abs(tree.position.x - 440))
    table.press(*tree.position)
    table.wait(1.5)
    assert not tree.alive


def test_space_begins_a_new_landscape():
    table = river(0.1)
    heights = table.app._sand.heights
    table.keys = ["space"]
    table.step(3)
    assert not np.array_equal(table.app._sand.heights, heights)


def test_the_roughest_landscape_still_fits_a_spectators_bandwidth():
    table, random = Table("river"), np.random.default_rng(0)
    for cells in (table.app._sand.heights, table.app._water.depths, table.app._plants.grass):
        cells[1:-1, 1:-1] += random.uniform(0, 1, cells[1:-1, 1:-1].shape)
    table.step(8)
    assert len(encode_snapshot(table._snapshots.snapshot([]))) * 8 * 60 < 5.4e6

import pytest

from shieldwall._geometry.hollow import solid_parts
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall_server.api import App, Ball
from shieldwall_server.testing import Table

LEFT = [(0, 0), (400, 0), (400, 498), (0, 498)]
BAR = [(-150, -20), (150, -20), (150, 20), (-150, 20)]


class HollowOnTheLeft(App):
    def on_tick(self):
        for shield in self.world.shields:
            shield.hollow_regions = [LEFT]


@pytest.fixture
def table():
    return Table(HollowOnTheLeft)


def test_balls_and_casts_pass_only_the_part_within_the_region(table):
    table.put(BAR, 400, 250)
    left, right = (table.world.add(Ball(None, (x, 150), 8, velocity=(0, 900))) for x in (380, 420))
    table.step(12)
    assert left.position.y > 300 and right.position.y < 200
    assert table.world.cast((380, 0), (380, 498)) is None
    assert table.world.cast((100, 250), (800, 250)).position == pytest.approx((400, 250), abs=0.1)


def test_in_a_crowd_of_partly_hollow_shields_a_ball_still_meets_the_one_in_its_way(table):
    for row in range(24):
        table.put([(-60, -3), (60, -3), (60, 3), (-60, 3)], 400, 20 + 20 * row)
    for y in (20, 240, 480):
        ball = table.world.add(Ball(None, (560, y), 8, velocity=(-900, 0)))
        table.step(12)
        assert ball.position.x > 468 and ball.velocity.x > 0
        table.world.remove(ball)


@pytest.mark.parametrize("way", [-1, 1])
def test_the_border_of_the_region_bats_no_ball_while_the_shield_moves_across_it(table, way):
    bar = table.put(BAR, 400 - way * 100, 250)
    ball = table.world.add(Ball(None, (391, 250), 8))
    bar.move(400 + way * 100, 250, seconds=0.2)
    assert (*ball.position, *ball.velocity) == (391, 250, 0, 0)


def test_a_display_gets_one_whole_outline_and_the_regions_near_it(table):
    table.put(BAR, 400, 250)
    table.put(BAR, 800, 250)
    near, far = decode_snapshot(encode_snapshot(table._snapshots.snapshot([]))).outlines
    assert not near.hollow and not far.hollow_regions
    ((part,),) = solid_parts(near.rings, near.hollow_regions)
    assert (*part.min(axis=0), *part.max(axis=0)) == pytest.approx((400, 230, 550, 270), abs=0.5)


@pytest.mark.parametrize("regions", [LEFT, [LEFT[:2]], [LEFT] * 17, [[(0, 0), (1, 1), (1e999, 0)]]])
def test_anything_but_polygons_is_refused(table, regions):
    table.put(BAR, 400, 250)
    with pytest.raises(ValueError, match="list of at most 16 polygons"):
        table.world.shields[0].hollow_regions = regions

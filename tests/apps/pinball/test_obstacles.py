import pytest

from apps.pinball.placing import count, place, run_until
from apps.pinball.random_play import CUP, MUG, RULER, Referee, play_randomly
from shieldwall_server.api import Ball
from shieldwall_server.testing import Table


def test_a_ball_bounces_off_an_object(table):
    table.put(RULER, 442, 320)
    ball = place(table, 442 + 230j, 900j)
    table.step(8)
    assert ball.motion.imag < -300 and ball.at.imag < 299 and count(table, "block") == 1


def test_a_moving_object_strikes_a_ball(table):
    mug = table.put(MUG, 360, 260)
    ball = place(table, 442 + 250j)
    mug.move(430, 260, 0.1)
    assert ball.motion.real > 700


def test_a_ball_on_a_ramp_passes_over_objects(table):
    table.put(MUG, 200, 62)
    ramp = table.app.machine.ramps[0]
    place(table, ramp.mouth - 20 * ramp.inward, 1000 * ramp.inward)
    table.step(10)
    assert table.entities("ball")[0].details()["level"] == 2
    run_until(table, lambda: count(table, "ramp"), 3)
    assert count(table, "block") == 0


@pytest.mark.parametrize("seconds", [0.05, 0.2, 0.6])
def test_a_ball_pressed_against_a_wall_slips_under_the_object_and_not_the_wall(table, seconds):
    ruler, referee = table.put(RULER, 100, 170, 1.57), Referee(table)
    ball = place(table, 70 + 170j, -100j)
    ruler.glide(40, 170, seconds, 1.57)
    for _ in range(50):
        referee.track()
        table.step()
        assert ball.at.real > 63
    referee.judge()
    assert not +referee.faults


def test_a_hand_that_lands_on_a_ball_leaves_it_in_its_lane(table):
    ball = place(table, 287 + 335j)
    table.put(MUG, 310, 335)
    table.step(3)
    assert 283 < ball.at.real < 292


def test_an_object_on_the_plungers_lane_does_not_block_it(table):
    table.put(MUG, 819, 300)
    table.app.play.launch(1)
    table.step(45)
    assert table.app.machine.balls[0].at.real < 780


def test_a_ball_caught_in_an_object_gets_away(table):
    table.put(CUP, 442, 270)
    ball = place(table, 442 + 260j)
    table.step(60)
    assert ball.at.imag < 290
    run_until(table, lambda: ball.at.imag > 330)


def test_random_play_breaks_no_wall_and_sticks_no_ball():
    referee, events = play_randomly(Table("pinball", seed=3), seed=3, seconds=90)
    assert not +referee.faults
    assert referee.moves > 30_000 and events["block"] > 20 and events["flip"] > 100
    assert referee.longest_stay < 12 * 60


@pytest.mark.parametrize(
    ("at", "fault"), [(200 + 270j, "passed a wall"), (390 + 415j, "passed a flipper")]
)
def test_the_referee_would_see_a_leak(table, at, fault):
    referee = Referee(table)
    place(table, at, 900j).shapes[0].sensor = True
    referee.track()
    table.step(5)
    referee.judge()
    assert referee.faults[fault] == 1


def test_the_ball_is_an_ordinary_ball_and_the_only_one(table):
    table.put(MUG, 442, 320)
    ball = place(table, 442 + 230j)
    table.step(5)
    assert [each for each in table.world.entities if isinstance(each, Ball)] == [ball]

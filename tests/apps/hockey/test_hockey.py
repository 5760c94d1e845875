import math
import random

import pytest

from shieldwall_server.testing import Table, Thing
from support.drawn import texts
from support.matches.hockey import Player
from support.matches.limits import play

BAR = [(-8, -120), (8, -120), (8, 120), (-8, 120)]
SIZES = [(885, 498), (560, 350), (350, 560), (3000, 1700), (1700, 3000)]


def match(size=None, **rules):
    table = Table("hockey", size=size, rules={"computer": False, **rules})
    table.tap(*table.app._rink.to_table(0, (100, 100)))
    return table


def shoot(table, at, velocity):
    (puck,) = table.entities("puck")
    puck.position, puck.velocity = at, velocity
    return puck


def goals(table):
    return list(table.app.status()["goals"].values())


def test_a_finger_is_a_mallet_that_hits_the_puck_and_stays_on_its_half():
    table = match()
    shoot(table, (380, 249), (0, 0))
    finger = table.press(280, 249)
    finger.move(600, 249, seconds=0.3)
    assert table.entities("mallet")[0].position.x == pytest.approx(442.5)
    table.wait(0.7)
    assert goals(table) == [1, 0]
    finger.lift()
    assert table.entities("mallet") == []


def test_a_half_has_ten_mallets_and_a_further_finger_gets_one_when_another_lifts():
    table = match()
    fingers = [table.press(150 + 20 * n, 100) for n in range(11)]
    table.press(700, 100)
    assert [mallet.side for mallet in table.entities("mallet")] == [0] * 10 + [1]
    fingers[0].lift()
    assert table.entities("mallet")[-1].position == pytest.approx((350, 100))


def test_fingers_that_land_together_get_their_mallets_over_a_few_ticks():
    table, counts = match(), []
    for n in range(8):
        Thing(table, (100 + 90 * n, 100), None, None, "test")
    for _ in range(3):
        table.step()
        counts.append(len(table.entities("mallet")))
    assert counts == [3, 6, 8]


def test_an_empty_rink_shows_each_side_a_mallet_to_drag():
    table = Table("hockey")
    assert [text for text, *_ in texts(table)].count("Drag to play") == 2
    table.press(740, 249)
    table.step(2)
    assert "Drag to play" not in [text for text, *_ in texts(table)]


def test_the_side_that_concedes_gets_the_puck():
    table = match()
    shoot(table, (100, 249), (-900, 0))
    table.wait(1.5)
    assert goals(table) == [0, 1]
    assert table.entities("puck")[0].position.x < 442


def test_seven_goals_win_and_tapping_on_keeps_the_result_until_the_rematch():
    table = match()
    for _ in range(7):
        assert table.app.status()["phase"] == "playing"
        shoot(table, (820, 249), (900, 0))
        table.wait(1.4)
    table.wait(1)
    table.tap(200, 200)
    assert (table.app.status()["winner"], table.entities("puck")) == ("red", [])
    table.tap(442, 249)
    assert goals(table) == [0, 0]


@pytest.mark.parametrize("size", SIZES)
def test_the_puck_leaves_the_rink_only_through_a_goal(size):
    table, dice = match(size, goals=99), random.Random(1)
    rink = table.app._rink
    for _ in range(8):
        angle, speed = dice.uniform(0, math.tau), table.world.top_speed
        puck = shoot(
            table, table.world.size / 2, (speed * math.cos(angle), speed * math.sin(angle))
        )
        for _ in range(20):
            table.step(4)
            x, y = rink.to_side(rink.side_at(puck.position), puck.position)
            assert abs(y) < (rink.width / 2 if x > 0 else 1.5 * rink.goal)
        while not table.entities("puck"):
            table.step(10)


def test_a_puck_that_stays_on_one_half_goes_to_the_other_side():
    table = match()
    shoot(table, (100, 60), (0, 0))
    table.wait(8.5)
    assert table.entities("puck")[0].position.x > 442


def test_an_object_in_the_goal_mouth_does_not_stop_the_puck():
    table = match()
    table.put(BAR, 60, 249)
    shoot(table, (200, 249), (-900, 0))
    table.wait(0.5)
    assert goals(table) == [0, 1]


def test_a_parked_object_stops_three_shots():
    table = match()
    table.put(BAR, 160, 249)
    for _ in range(4):
        assert goals(table) == [0, 0]
        shoot(table, (220, 249), (-900, 0))
        table.wait(0.3)
    assert goals(table) == [0, 1]


def test_a_resting_finger_stops_three_shots_and_gets_its_mallet_back_by_moving():
    table = match()
    finger = table.press(160, 249)
    for _ in range(4):
        assert goals(table) == [0, 0]
        shoot(table, (240, 249), (-900, 0))
        table.wait(0.4)
    assert (goals(table), table.entities("mallet")) == ([0, 1], [])
    finger.move(160, 280)
    table.step(2)
    assert len(table.entities("mallet")) == 1


def test_the_computer_yields_to_a_second_person_and_returns_but_ignores_a_stray_touch():
    table = Table("hockey")
    table.press(700, 60)
    table.tap(150, 249)
    assert table.app.status()["computer"] == "red"
    finger = table.press(150, 249)
    table.wait(1)
    assert table.app.status()["computer"] is None
    finger.lift()
    table.wait(10.1)
    assert table.app.status()["computer"] == "red"


def test_a_hand_is_hollow_on_the_computers_half():
    table = Table("hockey")
    table.press(700, 60)
    table.put([(-80, -10), (80, -10), (80, 10), (-80, 10)], 460, 100)
    assert table.world.cast((500, 50), (500, 150))
    assert not table.world.cast((400, 50), (400, 150))


def test_the_computer_beats_a_parked_wall():
    game, _ = play("hockey", None, Player(style="parks"), seed=0, rules={"goals": 1})
    assert game.status()["winner"] == "red"


def test_objects_beyond_the_limit_are_hollow():
    table = match()
    for n in range(34):
        table.put([(-5, -5), (5, -5), (0, 5)], 150 + 15 * n, 60)
    objects = [shield for shield in table.world.shields if not shield.is_finger]
    assert [shield.solid for shield in objects] == [True] * 32 + [False] * 2
